package runtime

import (
	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/tool/command"
	"triggerfish/adapters/tool/files"
	"triggerfish/adapters/web"
	"triggerfish/config"
	"triggerfish/messages"
)

const sandboxAdvice = "It needs macOS, or Linux 6.2 or later with Landlock, seccomp and user namespaces allowed: see docs/commands.md. All else works without it."

// commandTools is run_command, or nothing where it could not be confined.
func (d *daemon) commandTools(cfg *config.Config, fileTools *files.Files) []messages.Tool {
	if err := sandbox.Check(); err != nil {
		d.tree.Publish(messages.Health{
			Name: "sandbox", Condition: messages.Down, Cause: "run_command is off: " + err.Error(),
			Advice: sandboxAdvice,
		})
		return nil
	}
	return []messages.Tool{command.New(cfg, fileTools, web.NewDialer(cfg.Web).DialContext)}
}
