package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"triggerfish/adapters/service"
	"triggerfish/config"
)

func serviceCommand() *cobra.Command {
	cmd := commandGroup("service", "Have the system keep the daemon running")
	cmd.AddCommand(&cobra.Command{
		Use: "install", Short: "Start the daemon now, at each boot or login, and after a crash", Args: cobra.NoArgs,
		Long: "Hand the daemon to systemd, launchd or the Windows service manager, with this data directory and\n" +
			"this PATH. Run it again after you change PATH or move the programs.",
		RunE: inDir(installService),
	}, &cobra.Command{
		Use: "remove", Short: "Stop and remove the service; the data stays", Args: cobra.NoArgs, RunE: inDir(removeService),
	})
	return cmd
}

// serviceInUse is the data directory's service, if it has one and its manager answers.
func serviceInUse(dir config.Dir) (service.Service, bool) {
	managed := service.For(dir)
	return managed, managed.Installed() && managed.Reachable() == nil
}

// installService takes a new service out again unless the daemon comes up under it.
func installService(cmd *cobra.Command, dir config.Dir, _ []string) error {
	ctx, managed := cmd.Context(), service.For(dir)
	if err := needConfig(dir); err != nil {
		return err
	}
	if err := managed.Reachable(); err != nil {
		return fmt.Errorf("no service manager answers here (%w). `tfctl start` runs the daemon in the background without one", err)
	}
	process, err := daemonProcess(ctx, dir)
	if err != nil {
		return err
	}
	isNew, wasRunning := !managed.Installed(), false
	when, err := managed.Install(service.Daemon{Program: process.Path, Password: func(account string) (string, error) {
		return newInterview(cmd, false).askSecret("The Windows password of " + account)
	}})
	if err == nil {
		wasRunning, err = stopDaemon(ctx, dir)
	}
	if err == nil {
		err = startAndTell(cmd, dir, nil)
	}
	if err != nil && isNew {
		return errors.Join(fmt.Errorf("the service was not installed: %w", err), undoInstall(ctx, dir, wasRunning))
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Installed the service %s, which restarts the daemon after a crash.\n%s\n", managed.Name(), printable(when))
	return err
}

func undoInstall(ctx context.Context, dir config.Dir, wasRunning bool) error {
	_, err := service.Remove(dir)
	if err == nil && wasRunning {
		_, _, err = ensureDaemon(ctx, dir)
	}
	return err
}

func removeService(cmd *cobra.Command, dir config.Dir, _ []string) error {
	removed, err := service.Remove(dir)
	if err != nil {
		return err
	}
	news := "No service is installed for " + string(dir) + "."
	if removed {
		news = "Stopped and removed the service. Your data is kept, and `tfctl start` runs the daemon without it."
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(news))
	return err
}
