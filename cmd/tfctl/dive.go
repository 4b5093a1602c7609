package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/secrets"
	"triggerfish/config"
)

var errWantsDemo = errors.New("the demo was chosen")

// diver is the set-up wizard.
type diver struct {
	yes, force bool
	offerDemo  bool
	given      offer // by flags
	*interview
}

func diveCommand() *cobra.Command {
	var d diver
	cmd := &cobra.Command{
		Use: "dive", Short: "Set up a model, and then whatever else you like", Args: cobra.NoArgs,
		Long: "Set up a model. dive looks for a provider's key in the environment and for a running Ollama or\n" +
			"LM Studio, tries the model, and only then writes triggerfish.yaml and SPINE.md. On a terminal it\n" +
			"goes on to optional steps: a chat app, folders, web search, check-ins and the service. With a\n" +
			"config already there, it offers just those.",
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
			if err := d.dive(cmd, dir); err != nil {
				return err
			}
			if d.guided() {
				return firstAnswer(cmd, d.interview)
			}
			fmt.Fprintln(d.out, "Say hello with `tfctl chat`.")
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&d.yes, "yes", "y", false, "ask nothing: take the first model found, and skip the optional steps")
	flags.BoolVar(&d.force, "force", false, "replace an existing config and SPINE.md, keeping copies in backups/")
	flags.StringVar(&d.given.provider, "provider", "", "one of "+strings.Join(vendorNames(), ", ")+", or a name for --endpoint")
	flags.StringVar(&d.given.model, "model", "", "the model's name at that provider")
	flags.StringVar(&d.given.endpoint, "endpoint", "", "the provider's address, or that of any OpenAI-compatible server")
	return cmd
}

// guided reports whether a person is there to be asked more than the least.
func (d *diver) guided() bool { return !d.yes && interactive() }

func (d *diver) dive(cmd *cobra.Command, dir config.Dir) error {
	d.interview = newInterview(cmd, d.yes)
	switch {
	case !exists(dir.File()) || d.force:
		if err := d.setUpModel(cmd, dir); err != nil || !d.guided() {
			return err
		}
	case d.guided() && cmp.Or(d.given.provider, d.given.model, d.given.endpoint) == "":
		fmt.Fprintf(d.out, "Keeping all that is in %s. `tfctl dive --force` starts over.\n", printable(dir.File()))
	default:
		return fmt.Errorf("%s already exists. Change it with `tfctl config set`, or start over with `tfctl dive --force`", dir.File())
	}
	return offerExtras(cmd, dir, d.interview)
}

func (d *diver) setUpModel(cmd *cobra.Command, dir config.Dir) error {
	for {
		chosen, err := d.choose(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(d.out, "Trying %s …\n", excerpt(chosen.provider+"/"+chosen.model))
		if err = tryModel(cmd.Context(), chosen); err == nil {
			return d.keep(cmd, dir, chosen)
		}
		if !d.guided() || errors.Is(err, context.Canceled) {
			return fmt.Errorf("%w\nNothing was saved", err)
		}
		fmt.Fprintf(d.out, "%s\nNothing was saved. Choose again, or leave with Ctrl-C.\n\n", printable(err.Error()))
		d.given = offer{}
	}
}

// choose settles on a provider, a key and a model.
func (d *diver) choose(ctx context.Context) (chosen offer, err error) {
	if d.given.provider != "" || d.given.endpoint != "" {
		chosen = offerFrom(ctx, cmp.Or(strings.ToLower(d.given.provider), customProvider), d.given.endpoint)
	} else if chosen, err = d.chooseProvider(ctx); err != nil {
		return chosen, err
	}
	if !chosen.known && chosen.endpoint == "" {
		if chosen.endpoint, err = d.ask("The server's address", ""); err != nil {
			return chosen, fmt.Errorf("%s needs an address (%w): pass --endpoint, or a --provider among %s", chosen.provider, err, strings.Join(vendorNames(), ", "))
		}
		chosen = offerFrom(ctx, chosen.provider, chosen.endpoint)
	}
	if chosen.key == "" && (chosen.keyVariable != "" || !chosen.known && len(chosen.models) == 0) {
		if chosen.key, err = d.askSecret("API key for " + chosen.provider); err != nil && chosen.known {
			return chosen, fmt.Errorf("%s needs a key (%w): set %s", chosen.provider, err, chosen.keyVariable)
		}
	}
	switch {
	case d.given.model != "":
		chosen.model, err = d.given.model, nil // a server of one's own may need no key
	case len(chosen.models) > 0:
		var i int
		i, err = d.pick("Which model?", chosen.models)
		chosen.model = chosen.models[i]
	default:
		if chosen.model, err = d.ask("Model", chosen.model); err != nil {
			err = fmt.Errorf("%s lists no model (%w): start it and load one, or pass --model", chosen.provider, err)
		}
	}
	return chosen, err
}

func (d *diver) chooseProvider(ctx context.Context) (offer, error) {
	offers := allOffers(ctx)
	var options []string
	for _, o := range offers {
		options = append(options, o.String())
	}
	demo := -1
	if !offers[0].ready() {
		if d.yes {
			return offer{}, errors.New("no model was found: set a key such as ANTHROPIC_API_KEY, start Ollama or LM Studio, or pass --endpoint. `tfctl demo` needs none")
		}
		fmt.Fprintln(d.out, "No key is set in the environment, and neither Ollama nor LM Studio has a model running.")
		if d.offerDemo {
			demo, offers, options = 0, append([]offer{{}}, offers...), append([]string{"None yet: watch the demo, which needs no key"}, options...)
		}
	}
	i, err := d.pick("Which provider?", options)
	if err == nil && i == demo {
		err = errWantsDemo
	}
	return offers[i], err
}

// tryModel has the daemon call the model, from a private directory that is then removed.
func tryModel(ctx context.Context, chosen offer) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "triggerfish-dive-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := config.Dir(scratch)
	if err := os.WriteFile(dir.File(), configText(chosen, chosen.key), 0o600); err != nil {
		return err
	}
	if _, err := runErrand(ctx, dir, nil, "--try-model"); err != nil {
		return fmt.Errorf("the model did not answer: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

func (d *diver) keep(cmd *cobra.Command, dir config.Dir, chosen offer) error {
	var reference string
	if chosen.key != "" {
		name := "provider:" + chosen.provider + ":apiKey"
		if err := secrets.Open(dir).Set(name, chosen.key); err != nil {
			return err
		}
		reference = config.SecretPrefix + name
		fmt.Fprintf(d.out, "Stored the key as the secret %s.\n", name)
	}
	if err := writeSpine(d.out, dir, d.force); err != nil {
		return err
	}
	if err := config.Replace(dir, configText(chosen, reference)); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "The model answers. Wrote %s.\n", dir.File())
	return applyToDaemon(cmd, dir)
}

const spineText = `# Triggerfish

You are my personal assistant. Be direct and brief, and say so when you are unsure.
Look at my files before you answer questions about them, and ask before you overwrite one.
`

func writeSpine(out io.Writer, dir config.Dir, force bool) error {
	path := dir.Join("SPINE.md")
	if exists(path) {
		if !force {
			return nil
		}
		if err := os.MkdirAll(dir.Join("backups"), 0o700); err != nil {
			return err
		}
		backup := dir.Join("backups", "SPINE."+time.Now().UTC().Format("20060102T150405.000")+".md")
		if err := os.Rename(path, backup); err != nil {
			return err
		}
	}
	if err := config.WriteFile(path, []byte(spineText)); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s: edit it to say who your agent is.\n", path)
	return nil
}

// configText is a new config. Go's quoting is also YAML's.
func configText(chosen offer, apiKey string) []byte {
	var settings []string
	if chosen.endpoint != "" {
		settings = append(settings, "endpoint: "+strconv.Quote(chosen.endpoint))
	}
	if apiKey != "" {
		settings = append(settings, "apiKey: "+strconv.Quote(apiKey))
	}
	return fmt.Appendf(nil, `# Triggerfish. Check changes with "tfctl config validate".
models:
  primary:
    provider: %[1]q
    model: %[2]q
  providers:
    %[1]q:
      %[3]s
  # Send the most sensitive conversations only to a model of your own:
  # classification_models:
  #   RESTRICTED: {provider: ollama, model: llama3.3}

# Reading a file raises a conversation to the file's level, and nothing then flows
# to a lower one: PUBLIC < INTERNAL < CONFIDENTIAL < RESTRICTED.
filesystem:
  default: CONFIDENTIAL
  # paths:
  #   "~/notes/**": INTERNAL
  #   "~/finance/**": RESTRICTED
`, chosen.provider, chosen.model, strings.Join(settings, "\n      "))
}
