// Package command gives the agent run_command. The file tools say what a
// command may see, the sandbox holds it to that, and a proxy is its only network.
package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"time"

	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/tool/files"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	name           = "run_command"
	maxRun         = 10 * time.Minute
	maxScriptBytes = 100_000 // Linux takes 128 KiB in one argument
)

var errTooLong = errors.New("the command ran too long")

type args struct {
	Command string         `json:"command"`
	Cwd     string         `json:"cwd,omitzero"`
	Network bool           `json:"network,omitzero"`
	Level   messages.Level `json:"level,omitzero"`
}

type runner struct {
	cfg    *config.Config
	files  *files.Files
	dial   Dial
	system func() (paths []string, links map[string]string)
}

// New returns run_command, for a machine that passes [sandbox.Check]. It touches nothing on disk.
func New(cfg *config.Config, fileTools *files.Files, dial Dial) messages.Tool {
	r := &runner{cfg: cfg, files: fileTools, dial: dial, system: sync.OnceValues(func() ([]string, map[string]string) {
		home, _ := os.UserHomeDir() // a service account may have none
		paths, links := sandbox.System(os.Getenv("PATH"), home)
		named := []string{cfg.Dir.Join("workspaces"), cfg.Dir.Join("skills")}
		for _, rule := range cfg.Filesystem.Paths {
			named = append(named, rule.Pattern)
		}
		maps.Copy(links, sandbox.Links(named))
		return paths, links
	})}
	return messages.NewTool(name, "Run a shell command in a sandbox. It writes only in the workspace and the listed folder that cwd is in.", messages.Owner, r.plan)
}

func (r *runner) plan(_ context.Context, caller messages.Caller, a args) (messages.Plan, error) {
	switch {
	case strings.TrimSpace(a.Command) == "":
		return messages.Plan{}, errors.New("command is empty")
	case len(a.Command) > maxScriptBytes || strings.ContainsRune(a.Command, 0):
		return messages.Plan{}, fmt.Errorf("command must be text of at most %d bytes: write a longer script to a file, and run that", maxScriptBytes)
	}
	system, _ := r.system()
	plan, err := r.files.PlanView(caller, a.Cwd, a.Level, system, func(ctx context.Context, view *files.View) (messages.Result, error) {
		return r.run(ctx, caller, a, view)
	})
	if a.Network {
		// Leave to write in a folder is no leave to use the network, so On is empty.
		plan.Access.Exit = &messages.Exit{Name: "the network", Level: messages.Public}
		plan.Access.Acts, plan.Access.On = true, ""
	}
	return plan, err
}

func (r *runner) run(ctx context.Context, caller messages.Caller, a args, view *files.View) (messages.Result, error) {
	if err := running.take(ctx, view.Level); err != nil {
		return messages.Result{}, err
	}
	defer running.leave()
	_, links := r.system()
	ctx, cancel := context.WithTimeoutCause(ctx, maxRun, errTooLong)
	defer cancel()
	var out output
	var notes []string
	view.Untrusted = view.Untrusted || a.Network
	err := view.Watch(ctx, func() error {
		home, err := openHome(r.cfg.Dir, caller.Agent, view.Label)
		if err != nil {
			return err
		}
		defer home.close()
		c := sandbox.Command{
			Script: a.Command, Dir: view.Dir, Env: home.environment(), Output: &out,
			Read: view.Read, Write: append([]string{home.dir, home.temp}, view.Write...), Links: links,
		}
		if a.Network {
			p, err := startProxy(ctx, r.checked(caller, view.Label))
			if err != nil {
				return err
			}
			defer func() { notes = append(notes, p.close()...) }()
			c.Proxy, c.Env = p.address, append(c.Env, p.environment()...)
		}
		status, err := sandbox.Run(ctx, c)
		if status != 0 {
			notes = append(notes, explain(status, context.Cause(ctx), a, view))
		}
		return err
	})
	text := out.String()
	for _, note := range notes {
		text += "\n[" + note + "]"
	}
	if text = strings.TrimLeft(text, "\n"); text == "" {
		text = "[Exit status 0, and no output.]"
	}
	return messages.Result{Text: text, Label: view.Label}, err
}

// explain says how a command failed, and what of the sandbox may be why.
func explain(status int, stopped error, a args, view *files.View) string {
	switch {
	case errors.Is(stopped, errTooLong):
		return fmt.Sprintf("Ended after %.0f minutes, which is the limit.", maxRun.Minutes())
	case stopped != nil:
		return "Stopped before it finished."
	}
	note := fmt.Sprintf("Exit status %d. The sandbox shows files up to %s; temporary files go in $TMPDIR.", status, view.Level)
	if view.ReadOnly {
		note += fmt.Sprintf(" No file can be made in cwd, which is not all %s.", view.Level)
	}
	if view.NoWorkspace {
		note += " The workspace holds untrusted files, so it is shown only to a command that starts in it."
	}
	if !a.Network {
		note += " The network was off."
	}
	return note
}
