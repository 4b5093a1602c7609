package main

import (
	"fmt"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

// browserPatience is how long a browser has to fail. Some openers return only when it closes.
const browserPatience = 3 * time.Second

func tidepoolCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tidepool [url]", Short: "Open Tidepool in the browser, signed in; with url, print the link instead",
		ValidArgs: []string{"url"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			if _, _, err := ensureDaemon(cmd.Context(), dir); err != nil {
				return err
			}
			link, err := rpc(cmd.Context(), dir, messages.OpenTidepool, messages.None{})
			if err != nil {
				return err
			}
			if len(args) == 0 {
				if openBrowser(link.URL) == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), "Opened Tidepool in your browser. If nothing appeared, `tfctl tidepool url` prints a link.")
					return err
				}
				cmd.PrintErrln("No browser opened, so open this yourself:")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(link.URL))
			cmd.PrintErrln("The link signs you in. It works once, within two minutes.")
			return err
		}),
	}
}

func openBrowser(url string) error {
	browser.Stdout, browser.Stderr = nil, nil // a browser outlives this program, and chatters
	opened := make(chan error, 1)
	go func() { opened <- browser.OpenURL(url) }()
	select {
	case err := <-opened:
		return err
	case <-time.After(browserPatience):
		return nil
	}
}
