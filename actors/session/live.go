package session

import (
	"cmp"
	"context"
	"slices"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// maxPictured is how many of the sessions in memory a picture shows.
const maxPictured = 200

type (
	census struct{ result chan<- []headcount }
	// headcount is a session in memory.
	headcount struct {
		id     messages.SessionID
		inHand int
		idle   int64
	}
)

func (s *supervisor) count(msg census) {
	heads := make([]headcount, 0, len(s.children))
	for _, child := range s.children {
		heads = append(heads, headcount{child.id, len(child.pending), child.idle.UnixNano()})
	}
	msg.result <- heads
}

// Nodes describes the sessions' supervisor, and then the busiest and latest of
// the sessions in memory, each under the team, trigger or session that it works for.
func (d *Directory) Nodes(ctx context.Context) ([]messages.Node, error) {
	result := make(chan []headcount, 1)
	d.tree.Root.Send(d.pid, census{result})
	heads, err := supervise.Await(ctx, result)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(heads, func(a, b headcount) int { return cmp.Or(b.inHand-a.inHand, cmp.Compare(b.idle, a.idle)) })
	nodes := []messages.Node{{ID: "sessions", Name: "sessions", More: max(len(heads)-maxPictured, 0)}}
	for _, head := range heads[:min(len(heads), maxPictured)] {
		record, _, err := messages.Sessions.Get(d.store, string(head.id))
		if err != nil {
			return nil, err
		}
		node := messages.Node{
			ID: "session/" + string(head.id), Parent: "session/" + string(record.Errand.Creator), Name: string(head.id), InHand: head.inHand,
			Label: record.Label.Join(messages.Label{Level: messages.Public}), Clearance: d.describe(&record).Clearance,
		}
		if team := head.id.Team(); team != "" {
			node.Parent = "team/" + team
		} else if trigger := head.id.Trigger(); trigger != "" {
			node.Parent = "trigger/" + trigger
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}
