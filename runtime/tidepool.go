package runtime

import (
	"context"

	"triggerfish/adapters/channel/markup"
	"triggerfish/adapters/tidepool"
	"triggerfish/config"
	"triggerfish/messages"
)

func (d *daemon) serveTidepool(cfg *config.Config) {
	health := messages.Health{Name: "tidepool"}
	if err := d.gateway.ServeTidepool(cfg.Tidepool, tidepool.Page()); err != nil {
		health.Condition, health.Cause, health.Advice = messages.Down, err.Error(), "All else works without it."
	}
	d.tree.Publish(health)
}

func renderMarkdown(_ context.Context, in messages.Texts) (messages.Texts, error) {
	out := messages.Texts{Texts: make([]string, len(in.Texts))}
	for i, text := range in.Texts {
		out.Texts[i] = markup.HTML(text)
	}
	return out, nil
}
