package runtime

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"triggerfish/config"
	"triggerfish/messages"
)

// maxTriggersPictured leaves the rest to cron.list.
const maxTriggersPictured = 30

// picture describes the supervision tree as it stands, with the parts that it relies on.
func (d *daemon) picture(ctx context.Context, _ messages.None) ([]messages.Node, error) {
	cfg := d.config()
	sessions, err := d.sessions.Nodes(ctx)
	teams, teamsErr := d.teams.List(ctx, messages.None{})
	triggers, triggersErr := d.triggerNodes(cfg)
	if err := cmp.Or(err, teamsErr, triggersErr); err != nil {
		return nil, err
	}
	nodes := []messages.Node{{ID: "channels", Name: "channels"}, {ID: "teams", Name: "teams"}, {ID: "services", Name: "services"}}
	for name, channel := range cfg.Channels {
		nodes = append(nodes, messages.Node{ID: "channel/" + name, Parent: "channels", Name: name, Clearance: channel.Level})
	}
	for _, team := range teams {
		node := messages.Node{ID: "team/" + team.ID, Parent: "teams", Name: team.Name, Label: messages.Label{Level: team.Taint, Untrusted: team.Untrusted}}
		if team.State == messages.TeamPaused {
			node.Condition, node.Cause = messages.Down, "it is paused"
			node.Advice = "Mend what stopped its leader, then run `tfctl team resume " + team.ID + "`."
		}
		if !team.State.Ended() {
			nodes = append(nodes, node)
		}
	}
	return d.withHealth(slices.Concat(nodes, triggers, sessions)), nil
}

func (d *daemon) triggerNodes(cfg *config.Config) ([]messages.Node, error) {
	var nodes []messages.Node
	add := func(id, name string) {
		nodes = append(nodes, messages.Node{ID: "trigger/" + id, Parent: "triggers", Name: name})
	}
	for _, id := range slices.Sorted(maps.Keys(cfg.Scheduler.Triggers)) {
		add(id, id)
	}
	err := messages.Jobs.Scan(d.store, messages.Range{}, func(id string, job messages.Job) bool {
		add(id, fmt.Sprintf("%.60s", cmp.Or(job.Task, job.Text, id))) // a made-up id tells nobody anything
		return true
	})
	pictured := min(len(nodes), maxTriggersPictured)
	return append(nodes[:pictured], messages.Node{ID: "triggers", Name: "triggers", More: len(nodes) - pictured}), err
}

// withHealth gives each node its condition, and a parent that is in the picture.
func (d *daemon) withHealth(nodes []messages.Node) []messages.Node {
	byID := map[string]messages.Node{}
	for _, node := range nodes {
		byID[node.ID] = node
	}
	for _, health := range d.health.list(d.log.Redact) {
		node := cmp.Or(byID[health.Name], messages.Node{ID: health.Name, Parent: "services", Name: health.Name})
		node.Condition, node.Cause, node.Advice = health.Condition, health.Cause, health.Advice
		byID[node.ID] = node
	}
	nodes = slices.SortedFunc(maps.Values(byID), func(a, b messages.Node) int { return strings.Compare(a.ID, b.ID) })
	for i := range nodes {
		if _, pictured := byID[nodes[i].Parent]; !pictured && nodes[i].Parent != "" {
			nodes[i].Parent = "sessions"
		}
		nodes[i].Condition = cmp.Or(nodes[i].Condition, messages.Healthy)
	}
	return nodes
}
