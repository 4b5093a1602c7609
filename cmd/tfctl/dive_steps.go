package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/adapters/secrets"
	"triggerfish/adapters/service"
	"triggerfish/config"
	"triggerfish/messages"
)

// extras is the optional steps of dive. Each saves its own answers, and replaces nothing.
type extras struct {
	*interview
	cmd    *cobra.Command
	dir    config.Dir
	before *config.Config
}

func offerExtras(cmd *cobra.Command, dir config.Dir, ask *interview) error {
	before, err := config.Load(dir, secrets.Open(dir))
	if err != nil {
		return fmt.Errorf("%w\nMend that, or start over with `tfctl dive --force`", err)
	}
	e := extras{ask, cmd, dir, before}
	steps := []struct {
		title string
		run   func() error
	}{
		{"A chat app", e.channel}, {"Your folders", e.folders}, {"Web search", e.search}, {"Check-ins", e.trigger}, {"Always on", e.service},
	}
	colours := painterFor(os.Stdout)
	fmt.Fprintln(e.out, "\nThe rest is optional. Enter skips a step, and `tfctl dive` offers it again any time.")
	for n, step := range steps {
		fmt.Fprintf(e.out, "\n%s\n", colours.paint(inkCyan, fmt.Sprintf("%d of %d · %s", n+1, len(steps), step.title)))
		// Only the step's own first question skips it. Any other error offers it again.
		for err := step.run(); err != nil && !errors.Is(err, errSkipped); err = step.run() {
			fmt.Fprintf(e.out, "%s\nYour earlier answers are saved. Try again, or skip this step.\n\n", colours.paint(inkYellow, printable(err.Error())))
		}
	}
	return nil
}

// save changes the config and tells a running daemon. What is saved is not asked again.
func (e extras) save(news string, changes ...config.Change) error {
	if err := config.Edit(e.dir, changes...); err != nil {
		return err
	}
	fmt.Fprintln(e.out, printable(news))
	if err := applyToDaemon(e.cmd, e.dir); err != nil {
		e.cmd.PrintErrln("warning:", printable(err.Error()))
	}
	return nil
}

func (e extras) channel() error {
	fmt.Fprintln(e.out, "Talk to your agent from your phone. Telegram is the quickest to set up.")
	connected := slices.DeleteFunc(slices.Sorted(maps.Keys(e.before.Channels)), func(name string) bool { return name == messages.Terminal })
	if len(connected) > 0 {
		fmt.Fprintf(e.out, "You already have: %s.\n", strings.Join(connected, ", "))
	}
	add := addChannelCommand()
	kind, err := e.pickOrSkip(add.ValidArgs)
	if err != nil {
		return err
	}
	return runWithin(e.cmd, add, kind)
}

func (e extras) search() error {
	if provider := e.before.Web.Search.Provider; provider != "" {
		fmt.Fprintf(e.out, "Already set up, with %s.\n", provider)
		return nil
	}
	fmt.Fprintln(e.out, "Your agent can read web pages already. To search, it needs a key from\nhttps://brave.com/search/api, or a SearXNG server of your own.")
	provider, err := e.pickOrSkip([]string{string(config.Brave), string(config.SearXNG)})
	if err != nil {
		return err
	}
	setting := func(key, value string) config.Change {
		return config.Change{Path: []string{"web", "search", key}, Value: value}
	}
	if provider == string(config.SearXNG) {
		address, err := e.ask("Its address", "http://localhost:8888")
		if err != nil {
			return err
		}
		return e.save("Search is on. SearXNG needs json among its search.formats.", setting("provider", provider), setting("endpoint", withScheme(address)))
	}
	key, err := e.askSecret("Brave key")
	if err != nil {
		return err
	}
	const name = "web:search:apiKey"
	restore, err := storeSecret(e.dir, name, key)
	if err != nil {
		return err
	}
	if err := e.save("Search is on. Stored the key as the secret "+name+".", setting("provider", provider), setting("api_key", config.SecretPrefix+name)); err != nil {
		return errors.Join(err, restore())
	}
	return nil
}

func (e extras) trigger() error {
	path := e.dir.Join("TRIGGER.md")
	if exists(path) {
		fmt.Fprintf(e.out, "Already set up: edit %s to change it.\n", printable(path))
		return nil
	}
	if _, on := e.before.Scheduler.Triggers[messages.WakeUp]; !on {
		fmt.Fprintln(e.out, "They are turned off. `tfctl config set scheduler.trigger.enabled true` turns them on.")
		return nil
	}
	fmt.Fprintf(e.out, "Your agent can wake every %.0f minutes, look at something, and write to you only if\n"+
		"there is news. Each check-in calls the model. For example:\n  Tell me when something in ~/notes/todo.md is due today.\n", e.before.Scheduler.Interval.Minutes())
	task, err := e.askOrSkip("What should it watch")
	if err != nil {
		return err
	}
	if err := config.WriteFile(path, []byte(task+"\n")); err != nil {
		return err
	}
	fmt.Fprintf(e.out, "Wrote %s: edit it to add more, or delete it to stop.\n", printable(path))
	return nil
}

func (e extras) service() error {
	managed := service.For(e.dir)
	if managed.Reachable() != nil {
		fmt.Fprintln(e.out, "No service manager answers here. After a reboot, `tfctl start` brings your agent back.")
		return errSkipped
	}
	if managed.Installed() {
		fmt.Fprintf(e.out, "Already set up, as the service %s.\n", managed.Name())
		return nil
	}
	fmt.Fprintln(e.out, "As a service, your agent comes back by itself after a reboot or a crash.")
	for {
		answer, err := e.askOrSkip("Install the service? y or n")
		switch {
		case err != nil || isNo(answer):
			return errSkipped
		case isYes(answer):
			return installService(e.cmd, e.dir, nil)
		}
	}
}

// firstAnswer ends dive with the agent's own words.
func firstAnswer(cmd *cobra.Command, ask *interview) error {
	fmt.Fprintf(ask.out, "\n%s\n", painterFor(os.Stdout).paint(inkGreen, "All set."))
	if question, err := ask.ask("Ask your agent something", "What can you do for me?"); err == nil {
		if err := runWithin(cmd, askCommand(), question); err != nil {
			return fmt.Errorf("%w\nYour set-up is saved. Mend that, then run `tfctl chat`", err)
		}
	}
	_, err := fmt.Fprintln(ask.out, "\nGo on with `tfctl chat`, or in the browser with `tfctl tidepool`.")
	return err
}

// runWithin runs another command, with its default flags, as a part of this one.
func runWithin(outer, inner *cobra.Command, args ...string) error {
	inner.SetContext(outer.Context())
	return inner.RunE(inner, args)
}
