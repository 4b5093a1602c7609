// Triggerfishd is the Triggerfish daemon. It runs in the foreground; tfctl
// starts, stops and talks to it.
package main

import (
	"context"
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
	if *tryMCP {
		return runtime.TryMCP(ctx, os.Stdin, os.Stdout)
	}
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	daemon := func(ctx context.Context) error { return runtime.Run(ctx, dir, reload, console()) }
	if *managed {
		return service.Host(ctx, dir, daemon)
	}
	return daemon(ctx)
}

// console is where the log is copied: nowhere if standard error is a file,
// which, unlike the log, would never be rotated.
func console() io.Writer {
	if info, err := os.Stderr.Stat(); err != nil || info.Mode().IsRegular() {
		return io.Discard
	}
	return os.Stderr
}
