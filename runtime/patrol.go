package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"triggerfish/adapters/gateway/client"
	"triggerfish/adapters/logging"
	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

// windUp is how long a check has, past its deadline, to end what it started.
const windUp = 3 * time.Second

// check tries one thing. Its finding takes its name.
type check struct {
	name string
	run  func(context.Context) messages.Finding
}

func passed(detail string) messages.Finding {
	return messages.Finding{Grade: messages.Passed, Detail: detail}
}

func warned(detail, fix string) messages.Finding {
	return messages.Finding{Grade: messages.Warned, Detail: detail, Fix: fix}
}

func flunked(detail, fix string) messages.Finding {
	return messages.Finding{Grade: messages.Flunked, Detail: detail, Fix: fix}
}

func named(name string, finding messages.Finding) messages.Finding {
	finding.Check = name
	return finding
}

// Patrol tries all that the daemon depends on, each for at most limit, and writes
// the findings as JSON. It disturbs no daemon that is running.
func Patrol(ctx context.Context, dir config.Dir, limit time.Duration, out io.Writer) error {
	loaded, asked := make(chan *config.Config, 1), make(chan []messages.Health, 1)
	absent := make(chan struct{}, 1)
	findings := runChecks(ctx, limit, []check{
		{"config", func(context.Context) messages.Finding { return checkConfig(dir, loaded) }},
		{"daemon", func(ctx context.Context) messages.Finding { return checkDaemon(ctx, dir, asked, absent) }},
		{"keychain", func(context.Context) messages.Finding { return checkKeychain(dir) }},
		{"sandbox", checkSandbox},
		{"disk", func(context.Context) messages.Finding { return checkDisk(dir) }},
		{"ownership", func(context.Context) messages.Finding { return checkOwnership(dir) }},
		{"permissions", func(context.Context) messages.Finding { return checkPermissions(dir) }},
	})
	redactor := logging.Open(dir, nil)                    // nothing is logged, so it makes no file
	plainKeys, plainValues, _ := config.PlainSecrets(dir) // the config's check has the error
	redactor.Configure(config.LogQuiet, plainValues)
	if len(plainKeys) > 0 {
		findings = append(findings, named("secrets", warned("written out in the config: "+strings.Join(plainKeys, ", "), "Run `tfctl config migrate-secrets`.")))
	}
	if len(loaded) > 0 {
		cfg := <-loaded
		redactor.Configure(config.LogQuiet, cfg.Secrets)
		findings = append(findings, runChecks(ctx, limit, serviceChecks(cfg, redactor.Redact, len(absent) > 0))...)
		findings = append(findings, cfg.Exposure()...)
		for _, warning := range cfg.Warnings {
			findings = append(findings, named("config", warned(warning, "Remove it from the file.")))
		}
	}
	if len(asked) > 0 {
		findings = withHealth(findings, <-asked)
	}
	for i, f := range findings {
		findings[i].Detail, findings[i].Fix = redactor.Redact(f.Detail), redactor.Redact(f.Fix)
	}
	return errors.Join(ctx.Err(), json.NewEncoder(out).Encode(findings))
}

// runChecks runs them all at once, and gives up on one that ignores its deadline.
func runChecks(ctx context.Context, limit time.Duration, checks []check) []messages.Finding {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	findings := make([]messages.Finding, len(checks))
	var all sync.WaitGroup
	for i, c := range checks {
		done := make(chan messages.Finding, 1)
		go func() { done <- c.run(ctx) }()
		all.Go(func() {
			select {
			case findings[i] = <-done:
			case <-ctx.Done():
				select {
				case <-done:
				case <-time.After(windUp):
				}
			}
			if ctx.Err() != nil && findings[i].Grade != messages.Passed {
				findings[i] = flunked(fmt.Sprintf("no answer within %v", limit), "Check that it is up, reachable and unlocked, or allow longer with --timeout.")
			}
			findings[i].Check = c.name
		})
	}
	all.Wait()
	return findings
}

func checkConfig(dir config.Dir, loaded chan<- *config.Config) messages.Finding {
	cfg, err := config.Load(dir, secrets.Open(dir))
	if err != nil {
		return flunked(err.Error(), "Mend that and patrol again: until then no model, channel or server can be tried.")
	}
	loaded <- cfg
	return passed(dir.File() + " is valid")
}

func checkDaemon(ctx context.Context, dir config.Dir, health chan<- []messages.Health, absent chan<- struct{}) messages.Finding {
	const fix = "Look at `tfctl logs`, then run `tfctl restart`."
	daemon, err := client.Dial(ctx, dir)
	if errors.Is(err, client.ErrNotRunning) {
		absent <- struct{}{}
		return warned("it is not running", "Run `tfctl start`.")
	} else if err != nil {
		return flunked(err.Error(), fix)
	}
	defer daemon.Close()
	status, err := client.Call(ctx, daemon, messages.GetStatus, messages.None{})
	if err != nil {
		return flunked(err.Error(), fix)
	}
	health <- status.Health
	if status.Version != messages.Version {
		return warned(fmt.Sprintf("version %s is running, and %s is installed", status.Version, messages.Version), "Run `tfctl restart`.")
	}
	return passed(fmt.Sprintf("running on %s (pid %d)", status.Gateway, status.PID))
}

// withHealth adds the troubles that only the running daemon knows of.
func withHealth(findings []messages.Finding, parts []messages.Health) []messages.Finding {
	for _, part := range parts {
		known := slices.ContainsFunc(findings, func(f messages.Finding) bool { return f.Check == part.Name && f.Grade != messages.Passed })
		if !known && (part.Condition == messages.Degraded || part.Condition == messages.Down) {
			finding := graded(part)
			if strings.HasPrefix(part.Name, "model/") { // its last call, which may be long past
				finding.Grade = messages.Warned
			}
			findings = append(findings, named("daemon/"+part.Name, finding))
		}
	}
	return findings
}

func graded(part messages.Health) messages.Finding {
	if part.Advice == "" {
		part.Advice = "Look for the cause in `tfctl logs --level warn`."
	}
	switch part.Condition {
	case messages.Down:
		return flunked(part.Cause, part.Advice)
	case messages.Degraded:
		return warned(part.Cause, part.Advice)
	default:
		return passed(part.Cause)
	}
}
