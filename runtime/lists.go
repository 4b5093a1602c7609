package runtime

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"triggerfish/adapters/skill"
	"triggerfish/messages"
)

// sessionGlance is the little of a stored session that choosing and ordering need.
type sessionGlance struct {
	ID      messages.SessionID `json:"id"`
	Label   messages.Label     `json:"label"`
	Updated time.Time          `json:"updated"`
}

// recentSessions reads in full only the sessions of the page that it gives.
func (d *daemon) recentSessions(ctx context.Context, query messages.RecentQuery) (messages.SessionPage, error) {
	var found []sessionGlance
	search := strings.ToLower(strings.TrimSpace(query.Search))
	err := messages.Table[sessionGlance](messages.Sessions).Scan(d.store, messages.Range{}, func(id string, glance sessionGlance) bool {
		if glance.Label.Level >= query.Level && strings.Contains(strings.ToLower(id), search) {
			found = append(found, glance)
		}
		return true
	})
	if err != nil {
		return messages.SessionPage{}, err
	}
	slices.SortFunc(found, func(a, b sessionGlance) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID)) })
	page := messages.SessionPage{Total: len(found), Sessions: []messages.SessionInfo{}}
	found = found[min(max(query.Skip, 0), len(found)):]
	for _, glance := range found[:min(len(found), messages.RecentPage)] {
		info, err := d.sessions.Get(ctx, messages.SessionRef{Session: glance.ID})
		if err != nil {
			return messages.SessionPage{}, err
		}
		page.Sessions = append(page.Sessions, info)
	}
	return page, nil
}

func (d *daemon) listSkills(context.Context, messages.None) ([]messages.SkillInfo, error) {
	return skill.Describe(d.dir), nil
}

func listCommands(context.Context, messages.None) ([]messages.SlashCommand, error) {
	return messages.SlashCommands, nil
}
