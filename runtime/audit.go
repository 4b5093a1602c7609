package runtime

import (
	"context"
	"strings"

	"triggerfish/messages"
)

// listAudit takes a conversation's name too. An id need not exist, as records outlast their session.
func (d *daemon) listAudit(ctx context.Context, query messages.AuditQuery) ([]messages.AuditRecord, error) {
	if query.Session != "" && !strings.Contains(string(query.Session), ":") {
		info, err := d.sessions.Get(ctx, messages.SessionRef{Session: query.Session})
		if err != nil {
			return nil, err
		}
		query.Session = info.ID
	}
	return d.audit.List(ctx, query)
}
