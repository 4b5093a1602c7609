package runtime

import (
	"context"
	"encoding/json"
	"io"

	"triggerfish/adapters/tool/mcp"
	"triggerfish/config"
)

// TryMCP reads a [config.MCPServer] as JSON, connects to it once, and writes
// the list of its tools as JSON.
func TryMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	var entry config.MCPServer
	if err := json.NewDecoder(in).Decode(&entry); err != nil {
		return err
	}
	tools, err := mcp.Try(ctx, entry)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(tools)
}
