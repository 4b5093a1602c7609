package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

// connectWait is how long a new channel has to connect.
const connectWait = 30 * time.Second

// newChannel is a channel that is being added.
type newChannel struct {
	platform config.Platform
	name     string
	level    messages.Level
	owner    string
	settings map[string]string
}

func addChannelCommand() *cobra.Command {
	c := newChannel{settings: map[string]string{}}
	cmd := &cobra.Command{
		Use: "add-channel [KIND]", Short: "Connect Telegram, Discord, Slack, WhatsApp, email or WebChat", Args: cobra.MaximumNArgs(1),
		Long:    "Asks for whatever the flags leave out, an answer a line, and keeps the channel only if it connects.",
		Example: "  tfctl config add-channel\n  tfctl config add-channel telegram --level internal --owner 123456789 < token.txt",
	}
	for _, platform := range config.Platforms() {
		cmd.ValidArgs = append(cmd.ValidArgs, string(platform))
	}
	cmd.Flags().StringVar(&c.name, "name", "", "the channel's name, for a second account of one kind (default: KIND)")
	cmd.Flags().Var(levelFlag{&c.level}, "level", "the most that this channel may be shown")
	cmd.Flags().StringVar(&c.owner, "owner", "", "your own id, phone number or address there; 0 for nobody")
	given := cmd.Flags().StringArray("set", nil, "any key of the channel, as `KEY=VALUE`; may be repeated")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		for _, setting := range *given {
			key, value, found := strings.Cut(setting, "=")
			if !found {
				return errors.New("--set takes KEY=VALUE, as in --set imapPort=143")
			}
			c.settings[key] = strings.TrimSpace(value)
		}
		return c.add(cmd, dir, args)
	})
	return cmd
}

func (c *newChannel) add(cmd *cobra.Command, dir config.Dir, args []string) error {
	ask := newInterview(cmd, false)
	if len(args) == 0 {
		n, err := ask.pick("Which kind of channel?", cmd.ValidArgs)
		if err != nil {
			return fmt.Errorf("%w: name one of %v", errNoAnswer, config.Platforms())
		}
		args = cmd.ValidArgs[n : n+1]
	}
	if err := c.platform.UnmarshalText([]byte(args[0])); err != nil {
		return err
	}
	c.name = cmp.Or(c.name, string(c.platform))
	if !config.IsName(c.name) || c.name == messages.Terminal {
		return fmt.Errorf("%q cannot name a channel: %s, other than %s", c.name, config.NameRule, messages.Terminal)
	}
	if _, err := config.Get(dir, "channels."+c.name); err == nil {
		return fmt.Errorf("there is already a channel %s: give a second account a --name, or run `tfctl config remove-channel %[1]s`", c.name)
	}
	if _, _, err := ensureDaemon(cmd.Context(), dir); err != nil {
		return err
	}
	guide := c.platform.Facts().Guide
	if err := c.interview(ask, guide); err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	fmt.Fprintln(ask.out, "Connecting...")
	health, err := c.connect(cmd, dir)
	if err != nil {
		return err
	}
	fmt.Fprintln(ask.out, strings.TrimSpace(printable(fmt.Sprintf("The channel %s is %s.\n%s", c.name, health.Cause, guide.Next))))
	if c.platform.Facts().ChatApp && c.settings[c.platform.OwnerKey()] == "" {
		return c.pairOwner(cmd.Context(), dir, ask)
	}
	return nil
}

// interview asks for the settings that no flag gave.
func (c *newChannel) interview(ask *interview, guide config.Guide) (err error) {
	fmt.Fprintln(ask.out, guide.Instructions)
	if c.name != string(c.platform) {
		c.settings["type"] = string(c.platform)
	}
	if c.owner != "" {
		c.settings[c.platform.OwnerKey()] = c.owner
	}
	questions := slices.Clone(guide.Questions)
	if guide.OwnerQuestion != "" {
		questions = append(questions, config.Question{Key: c.platform.OwnerKey(), Text: guide.OwnerQuestion})
	}
	for _, q := range questions {
		switch _, isSecret := config.SecretName(c.path(q.Key)); {
		case c.settings[q.Key] != "":
		case isSecret:
			c.settings[q.Key], err = ask.askSecret(q.Text)
		default:
			c.settings[q.Key], err = ask.ask(q.Text, c.settings[q.Like])
		}
		if err != nil {
			return fmt.Errorf("%w for %s: type it, pipe it in, or pass --set %[2]s=VALUE", err, q.Key)
		}
	}
	if c.level == 0 && c.settings["classification"] != "" {
		return nil
	}
	if c.level == 0 && !c.platform.Facts().Anonymous {
		c.askLevel(ask)
	}
	c.settings["classification"] = cmp.Or(c.level, c.platform.Facts().Level).String()
	return nil
}

// askLevel leaves the level unset if there is no answer.
func (c *newChannel) askLevel(ask *interview) {
	fmt.Fprintln(ask.out, `How much may this chat see? Whoever runs the service can read it too.
  PUBLIC        only what anyone may know
  INTERNAL      also everyday things that you mark so, such as notes
  CONFIDENTIAL  also your private files: by default, all that you have not marked
  RESTRICTED    everything`)
	c.level, _ = ask.askLevel("Level", c.platform.Facts().Level)
}

func (c *newChannel) path(key ...string) []string {
	return append([]string{"channels", c.name}, key...)
}

// connect saves the channel and has the daemon try it. If that fails, the
// config and the secrets are put back.
func (c *newChannel) connect(cmd *cobra.Command, dir config.Dir) (health messages.Health, err error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	var undo []func() error
	defer func() {
		if err != nil {
			for _, step := range slices.Backward(undo) {
				err = errors.Join(err, step())
			}
			err = fmt.Errorf("the channel %s was not added: %w", c.name, err)
		}
	}()
	var changes []config.Change
	for _, key := range slices.Sorted(maps.Keys(c.settings)) {
		change := config.Change{Path: config.SplitKey(strings.Join(c.path(key), ".")), Value: c.settings[key]}
		if name, isSecret := config.SecretName(change.Path); isSecret && !strings.HasPrefix(change.Value, config.SecretPrefix) {
			restore, err := storeSecret(dir, name, change.Value)
			if err != nil {
				return health, err
			}
			undo, change.Value = append(undo, restore), config.SecretPrefix+name
		}
		changes = append(changes, change)
	}
	if err := config.Edit(dir, changes...); err != nil {
		return health, err
	}
	undo = append(undo, func() error {
		if err := config.Edit(dir, config.Change{Path: c.path(), Remove: true}); err != nil {
			return err
		}
		_, err := rpc(cmd.Context(), dir, messages.ReloadConfig, messages.None{})
		return err
	})
	reloaded, err := rpc(ctx, dir, messages.ReloadConfig, messages.None{})
	if err != nil {
		return health, err
	}
	showConfigWarnings(cmd, reloaded.Warnings)
	return awaitConnection(ctx, dir, c.name)
}

// awaitConnection sits out a passing fault, but not one that the owner must mend.
func awaitConnection(ctx context.Context, dir config.Dir, name string) (health messages.Health, err error) {
	_, err = awaitStatus(ctx, dir, connectWait, func(status messages.Status) bool {
		for _, part := range status.Health {
			if part.Name == channelHealth+name {
				health = part
			}
		}
		return health.Condition == messages.Healthy || health.Condition == messages.Down
	})
	switch {
	case err != nil || health.Condition == messages.Healthy:
		return health, err
	case health.Condition == messages.Down:
		return health, errors.New(complaint(health))
	}
	return health, fmt.Errorf("it did not connect within %v (%s): check the network and try again", connectWait, cmp.Or(health.Cause, "no answer"))
}

// pairOwner learns the owner's id from the code that the bot gives them.
func (c *newChannel) pairOwner(ctx context.Context, dir config.Dir, ask *interview) error {
	fmt.Fprintln(ask.out, "Now send the bot a direct message from your own account. It answers with a code.")
	for {
		code, err := ask.ask("The code (or Enter to do this later)", "")
		if errors.Is(err, errNoAnswer) {
			fmt.Fprintln(ask.out, "Nobody is the owner there until you run `tfctl pair approve CODE --owner`.")
			return nil
		}
		owner, err := rpc(ctx, dir, messages.ApprovePair, messages.PairingApproval{Code: code, Channel: c.name, Owner: true})
		if refusal, ok := errors.AsType[*messages.RPCError](err); ok {
			fmt.Fprintln(ask.out, printable(refusal.Error()))
			continue
		}
		if err == nil {
			describePaired(ask.out, owner)
		}
		return err
	}
}

func removeChannelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove-channel NAME", Short: "Disconnect a channel, and delete its stored tokens", Args: cobra.ExactArgs(1),
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			unused, err := config.RemoveChannel(dir, args[0])
			if err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), printable("Removed the channel "+args[0]+". Its conversations are kept."))
			store := secrets.Open(dir)
			for _, name := range unused {
				if failure := store.Delete(name); failure == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "Deleted the secret", printable(name))
				} else if !errors.Is(failure, secrets.ErrNotFound) {
					err = errors.Join(err, failure)
				}
			}
			return errors.Join(err, applyToDaemon(cmd, dir))
		}),
	}
}
