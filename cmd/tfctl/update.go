package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"triggerfish/adapters/release"
	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

func updateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "update [SOURCE]", Short: "Replace both programs, and go back if the new daemon does not come up", Args: cobra.MaximumNArgs(1),
		Long: "Replace both programs with those of SOURCE: a release URL or folder, an archive with checksums.txt\n" +
			"beside it, or a git URL. Without one, update.source in the config counts, and then the build's own.",
		RunE: inDir(update),
	}
}

// programFolder is where this tfctl is installed.
func programFolder() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Dir(self), err
}

func updateSource(dir config.Dir, args []string) (config.Source, error) {
	written := release.DefaultSource
	if len(args) > 0 {
		written = args[0]
	} else if cfg, err := config.Load(dir, secrets.Open(dir)); err == nil && cfg.Update.Kind != "" {
		return cfg.Update, nil
	} else if err != nil && !errors.Is(err, config.ErrNoConfig) {
		return config.Source{}, fmt.Errorf("%w\nMend that, or name the source: `tfctl update SOURCE`", err)
	}
	if written == "" {
		return config.Source{}, errors.New("this build has no source of updates. Give a release URL, a git URL or an archive: " +
			"`tfctl update SOURCE`, or for good, `tfctl config set update.source SOURCE`")
	}
	source, err := config.ParseSource(written)
	if err != nil {
		return source, fmt.Errorf("the source %w", err)
	}
	return source, nil
}

func update(cmd *cobra.Command, dir config.Dir, args []string) error {
	// A signal ends the download. The swap, once begun, is seen through.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	source, err := updateSource(dir, args)
	if err != nil {
		return err
	}
	folder, err := programFolder()
	if err != nil {
		return err
	}
	stage, err := release.OpenStage(folder)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return fmt.Errorf("cannot write to %s. Run `sudo tfctl update SOURCE` and then `tfctl restart`; a container is updated from its host, by `triggerfish update`", folder)
	} else if err != nil {
		return err
	}
	defer stage.Close()
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Fetching %s …\n", printable(source.Location))
	version, err := stage.Fetch(ctx, source, cmd.ErrOrStderr())
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if !stage.Changes() {
		_, err = fmt.Fprintf(out, "Triggerfish %s is up to date.\n", messages.Version)
		return err
	}
	restarted, err := changeover{dir, folder, stage}.run(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	news := "The daemon was not running: `tfctl start` starts it."
	if restarted {
		news = "The new daemon is running."
	}
	_, err = fmt.Fprintf(out, "Updated from %s to %s. %s\n", messages.Version, excerpt(version), news)
	return err
}

// changeover puts staged programs in the place of the installed ones.
type changeover struct {
	dir    config.Dir
	folder string
	stage  *release.Stage
}

func (c changeover) run(ctx context.Context) (restarted bool, err error) {
	wasRunning, err := stopDaemon(ctx, c.dir)
	if err != nil {
		return false, fmt.Errorf("nothing was changed: %w", err)
	}
	if !wasRunning {
		return false, c.swapAndRehearse(ctx)
	}
	saved, err := saveStore(c.dir)
	if err == nil {
		err = c.stage.Swap()
	}
	if err != nil {
		saved.discard()
		return false, errors.Join(fmt.Errorf("nothing was changed: %w", err), c.start(ctx))
	}
	failure := c.start(ctx)
	if failure == nil {
		saved.discard()
		return true, nil
	}
	outcome, err := c.goBack(ctx, saved)
	if err != nil {
		outcome = fmt.Sprintf("Going back to %s failed too: %v\nThe store from before the update is in %s", messages.Version, err, saved.folder)
	}
	return false, fmt.Errorf("the new daemon did not come up: %w\n%s", failure, outcome)
}

// goBack prefers the store as it is, which has all that the new daemon may have accepted.
func (c changeover) goBack(ctx context.Context, saved savedStore) (outcome string, err error) {
	_, stuck := stopDaemon(ctx, c.dir)
	if err := errors.Join(stuck, c.stage.Undo()); err != nil {
		return "", err
	}
	outcome = "Went back to " + messages.Version + ", which is running."
	if c.start(ctx) == nil {
		saved.discard()
		return outcome, nil
	}
	aside, err := saved.restore()
	if err != nil {
		return "", err
	}
	return outcome + " It has the store from before the update; the one that the new daemon left is in " + aside, c.start(ctx)
}

// rehearsalConfig names nothing that a daemon would connect to by itself.
const rehearsalConfig = `gateway: {port: 0}
models: {primary: ollama/none, providers: {ollama: {model: none}}}
`

// swapAndRehearse tries the new daemon on an empty directory, since on the real
// one it would take messages and run jobs that its owner has stopped.
func (c changeover) swapAndRehearse(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "triggerfish-update-")
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	defer os.RemoveAll(scratch)
	c.dir = config.Dir(scratch)
	if err = config.WriteFile(c.dir.File(), []byte(rehearsalConfig)); err == nil {
		err = c.stage.Swap()
	}
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	failure := c.start(ctx)
	if _, err := stopDaemon(ctx, c.dir); failure == nil {
		return err
	}
	outcome := "Went back to " + messages.Version + "."
	if err := c.stage.Undo(); err != nil {
		outcome = fmt.Sprintf("Going back to %s failed too: %v", messages.Version, err)
	}
	return fmt.Errorf("the new daemon did not come up: %w\n%s", failure, outcome)
}

// start goes through the installed tfctl, which knows the daemon beside it.
func (c changeover) start(ctx context.Context) error {
	process := exec.CommandContext(ctx, filepath.Join(c.folder, release.Client), "start")
	process.Env = append(os.Environ(), "TRIGGERFISH_DATA_DIR="+string(c.dir))
	process.SysProcAttr = detached()
	said, err := process.CombinedOutput()
	if err != nil && len(said) > 0 {
		return errors.New(strings.TrimPrefix(strings.TrimSpace(string(said)), "tfctl: "))
	}
	return err
}
