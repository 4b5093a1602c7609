package runtime

import (
	"context"
	"fmt"
	"slices"

	"triggerfish/actors/channel"
	"triggerfish/actors/router"
	"triggerfish/actors/session"
	"triggerfish/adapters/model"
	"triggerfish/adapters/secrets"
	"triggerfish/adapters/tool/browse"
	"triggerfish/adapters/tool/canvas"
	"triggerfish/adapters/tool/files"
	"triggerfish/config"
	"triggerfish/messages"
)

// apply builds all that depends on the config, and then swaps it in at once.
func (d *daemon) apply(cfg *config.Config) error {
	fileTools, err := files.New(cfg, d.store)
	if err != nil {
		return err
	}
	d.log.Configure(cfg.LogLevel, slices.Concat(cfg.Secrets, d.gateway.Tokens()))
	for _, warning := range cfg.Warnings {
		d.log.Logger().Warn(warning)
	}
	tools := fileTools.Tools()
	tools = append(tools, d.commandTools(cfg, fileTools)...)
	tools = append(tools, browse.Tools(cfg.Web)...)
	tools = append(tools, d.memories.Tools()...)
	tools = append(tools, d.sessions.Tools(d.teams.Open)...)
	tools = append(tools, d.teams.Tools()...)
	tools = append(tools, d.triggers.Tool(), d.skills.Tool())
	if len(cfg.Channels) > 1 {
		tools = append(tools, channel.MessageTool(cfg, fileTools.Read))
	}
	tools = append(tools, canvas.Easel{Store: d.store, Attached: d.gateway.HasCanvas, ReadFile: fileTools.Read}.Tools()...)
	d.health.forget("model/")
	d.ledger.DropAlerts()
	d.world.Store(&session.World{
		Config:   cfg,
		Models:   newRouter(cfg.Models, d.ledger, d.tree.Publish),
		Tools:    d.mcp.After(tools),
		Identity: d.identity,
		Skills:   d.skills.Prompt,
		Spill:    fileTools.Spill,
	})
	return nil
}

func (d *daemon) config() *config.Config { return d.world.Load().Config }

func newRouter(cfg config.Models, ledger router.Ledger, publish func(messages.Event)) *router.Router {
	providers := map[string]router.Provider{}
	for name, provider := range cfg.Providers {
		providers[name] = model.New(provider)
	}
	return router.New(cfg, providers, ledger, publish)
}

// identity reads SPINE.md, which only the owner's sessions see.
func (d *daemon) identity(agent string, role messages.Role) (string, error) {
	name := "SPINE.public.md"
	if role == messages.Owner {
		name = "SPINE.md"
	}
	own, err := d.shelf.Read(d.dir.Join("agents", agent, name))
	if own != "" || err != nil || agent != d.config().Agents.Default {
		return own, err
	}
	return d.shelf.Read(d.dir.Join(name))
}

// reload applies the config file whole, or not at all. Only the gateway's address waits for a restart.
func (d *daemon) reload(context.Context, messages.None) (messages.Reloaded, error) {
	d.reloading.Lock()
	defer d.reloading.Unlock()
	d.loaded.Store(new(stampOf(d.dir.File())))
	cfg, err := config.Load(d.dir, secrets.Open(d.dir))
	if err == nil {
		err = d.apply(cfg)
	}
	if err != nil {
		d.tree.Publish(messages.Health{Name: "config", Condition: messages.Down, Cause: d.log.Redact(err.Error()), Advice: "The last valid config stays in force until the file is mended."})
		return messages.Reloaded{}, fmt.Errorf("the daemon keeps its last valid config: %w", err)
	}
	d.mcp.Run(cfg.MCP)
	d.channels.Run(cfg.Channels)
	d.triggers.Reconfigure()
	d.serveTidepool(cfg)
	health, warnings := messages.Health{Name: "config", Condition: messages.Healthy}, slices.Clone(cfg.Warnings)
	if cfg.Gateway != d.listening {
		health.Condition, health.Cause, health.Advice = messages.Degraded, "the gateway is still on "+d.gateway.Addr(), "Its new address applies after `tfctl restart`."
		warnings = append(warnings, health.Cause+". "+health.Advice)
	}
	d.tree.Publish(health)
	return messages.Reloaded{Warnings: warnings}, nil
}
