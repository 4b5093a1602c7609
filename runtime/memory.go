package runtime

import (
	"context"

	"triggerfish/messages"
)

func (d *daemon) deleteMemory(ctx context.Context, ref messages.MemoryRef) (messages.Memory, error) {
	if ref.Audience == "" {
		ref.Audience = messages.OwnersMemory(d.config().Agents.Default)
	}
	return d.memories.Delete(ctx, ref)
}
