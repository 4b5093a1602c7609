// Triggerfishd is the Triggerfish daemon. It runs in the foreground; tfctl
// starts, stops and talks to it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"triggerfish/adapters/service"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/runtime"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "triggerfishd:", err)
		os.Exit(1)
	}
}

func run() error {
	version := flag.Bool("version", false, "print the version and exit")
	tryModel := flag.Bool("try-model", false, "make one small call to the primary model and exit")
	tryMCP := flag.Bool("try-mcp", false, "list the tools of the MCP server described on standard input and exit")
	backUp := flag.String("backup", "", "write a backup to this `path` and exit, as tfctl backup arranges")
	restore := flag.String("restore", "", "put the backup at this `path` in place and exit, as tfctl restore arranges")
	replace := flag.Bool("replace", false, "let -backup replace a file, or -restore set data aside")
	patrol := flag.Duration("patrol", 0, "run the checks of tfctl patrol, each within this time, print JSON and exit")
	managed := flag.Bool(service.Flag, false, "run under a service manager, as tfctl service install arranges")
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("it takes no arguments: did you mean `tfctl %s`?", flag.Arg(0))
	}
	if *version {
		fmt.Println(messages.Version)
		return nil
	}
	dir, err := config.FindDir()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *tryModel {
		return runtime.TryModel(ctx, dir)
	}
	if *patrol > 0 {
		return runtime.Patrol(ctx, dir, *patrol, os.Stdout)
	}
	if *tryMCP {
		return runtime.TryMCP(ctx, os.Stdin, os.Stdout)
	}
	if *backUp != "" {
		written, err := runtime.BackUp(ctx, dir, messages.BackupOrder{Path: *backUp, Replace: *replace})
		if err != nil {
			return dir.Explain(err)
		}
		return json.NewEncoder(os.Stdout).Encode(written)
	}
	if *restore != "" {
		return dir.Explain(runtime.Restore(ctx, dir, messages.BackupOrder{Path: *restore, Replace: *replace}, os.Stdout))
	}
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	daemon := func(ctx context.Context) error { return dir.Explain(runtime.Run(ctx, dir, reload, console())) }
	if *managed {
		return service.Host(ctx, dir, daemon)
	}
	if err = daemon(ctx); errors.Is(err, config.ErrNoConfig) && dir == "/data" {
		return fmt.Errorf("%w\n%s", err, containerHelp)
	}
	return err
}

const containerHelp = `
In a container, set up a model with one of these, and then start it again:

  triggerfish dive    (the wrapper script)
  docker run --rm -it -v triggerfish-data:/data --entrypoint tfctl IMAGE dive

Or mount a config of your own, which user 65532 must be able to read:

  docker run -v triggerfish-data:/data -v ./triggerfish.yaml:/data/triggerfish.yaml IMAGE`

// console is where the log is copied: nowhere if standard error is a file,
// which, unlike the log, would never be rotated.
func console() io.Writer {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode().IsRegular() {
		return io.Discard
	}
	return os.Stderr
}
