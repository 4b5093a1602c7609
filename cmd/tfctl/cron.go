package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

// dueLayout shows a due time on the clock of its job's zone.
const dueLayout = "Mon 2006-01-02 15:04 -07:00"

func cronCommand() *cobra.Command {
	cmd := commandGroup("cron", "Schedule tasks and reminders")
	list := report(&cobra.Command{Use: "list", Short: "List the jobs, the wake-up and the webhook sources", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.JobInfo, error) {
			return rpc(cmd.Context(), dir, messages.ListJobs, messages.None{})
		}, describeJobs)
	remove := report(&cobra.Command{Use: "delete ID", Short: "Delete a job; its history stays", Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, dir config.Dir, args []string) (messages.JobRef, error) {
			ref := messages.JobRef{ID: args[0]}
			_, err := rpc(cmd.Context(), dir, messages.DeleteJob, ref)
			return ref, err
		}, func(out io.Writer, ref messages.JobRef) { fmt.Fprintf(out, "Deleted %s.\n", ref.ID) })
	cmd.AddCommand(cronAddCommand(), list, remove, cronHistoryCommand())
	return cmd
}

func cronAddCommand() *cobra.Command {
	var job messages.Job
	var level string
	var reminder bool
	cmd := report(&cobra.Command{
		Use: "add WHEN TASK", Short: "Add a job, by a cron expression or for one RFC 3339 time", Args: cobra.MinimumNArgs(2),
		Example: "  tfctl cron add '0 7 * * 1-5' 'Brief me on my day'\n  tfctl cron add 2030-05-01T09:00:00+02:00 --text 'Call the dentist'",
	}, func(cmd *cobra.Command, dir config.Dir, args []string) (info messages.JobInfo, err error) {
		if job.Ceiling, err = messages.ParseLevel(level); err != nil {
			return info, err
		}
		if !strings.Contains(args[0], ":") {
			job.Expression = args[0]
		} else if job.At, err = time.Parse(time.RFC3339, args[0]); err != nil {
			return info, fmt.Errorf("%q is not a time with its date and offset, such as %s", args[0], time.Now().Format(time.RFC3339))
		}
		if job.Task = strings.Join(args[1:], " "); reminder {
			job.Task, job.Text = "", job.Task
		}
		if _, _, err := ensureDaemon(cmd.Context(), dir); err != nil {
			return info, err
		}
		return rpc(cmd.Context(), dir, messages.AddJob, job)
	}, func(out io.Writer, info messages.JobInfo) {
		fmt.Fprintf(out, "Added %s. It runs next at:\n", info.ID)
		for _, due := range info.Next {
			fmt.Fprintln(out, " ", due.Format(dueLayout))
		}
	})
	cmd.Flags().StringVar(&level, "classification", messages.Internal.String(), "the highest level that a run may read")
	cmd.Flags().StringVar(&job.Channel, "channel", "", "where it reports; cli is the terminal (default: your highest-cleared channel)")
	cmd.Flags().StringVar(&job.Zone, "timezone", "", "such as Europe/Paris (default: scheduler.timezone)")
	cmd.Flags().StringVarP(&job.Agent, "agent", "a", "", "who does it (default: the agent of the channel)")
	cmd.Flags().BoolVar(&reminder, "text", false, "send TASK as it is, as a reminder, and call no model")
	return cmd
}

func cronHistoryCommand() *cobra.Command {
	var limit int
	cmd := report(&cobra.Command{Use: "history [ID]", Short: "List the runs of a job, or of the wake-up, newest first", Args: cobra.MaximumNArgs(1)},
		func(cmd *cobra.Command, dir config.Dir, args []string) ([]messages.Run, error) {
			if limit < 1 {
				return nil, errors.New("--limit needs a number above 0")
			}
			return rpc(cmd.Context(), dir, messages.JobHistory, messages.JobRef{ID: jobNamed(args), Limit: limit})
		}, describeRuns)
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "how many runs, up to 1000")
	return cmd
}

func jobNamed(args []string) string { return cmp.Or(strings.Join(args, ""), messages.WakeUp) }

func runTriggersCommand() *cobra.Command {
	var run messages.Run
	cmd := report(&cobra.Command{Use: "run-triggers [ID]", Short: "Run the wake-up, or a job, now and wait for its outcome", Args: cobra.MaximumNArgs(1)},
		func(cmd *cobra.Command, dir config.Dir, args []string) (_ messages.Run, err error) {
			if run, err = rpc(cmd.Context(), dir, messages.FireJob, messages.JobRef{ID: jobNamed(args)}); err == nil {
				run, err = awaitRun(cmd.Context(), dir, run, cmd.ErrOrStderr())
			}
			return run, err
		}, func(out io.Writer, run messages.Run) {
			fmt.Fprintf(out, "%s: %s, %d tokens\n", run.Job, run.Outcome, run.Tokens)
			if run.Outcome == messages.RunSkipped {
				run.Text = "Write what the wake-up should look at in TRIGGER.md, beside triggerfish.yaml."
			}
			if run.Text != "" {
				fmt.Fprintln(out, run.Text)
			}
		})
	cmd.PostRunE = func(*cobra.Command, []string) error {
		if run.Outcome == messages.RunFailed {
			return errors.New("the run failed")
		}
		return nil
	}
	return cmd
}

// awaitRun gives a run as its history has it, once it has ended.
func awaitRun(ctx context.Context, dir config.Dir, run messages.Run, notes io.Writer) (messages.Run, error) {
	hint := time.After(10 * time.Second)
	for pause := 5 * time.Millisecond; run.Outcome == ""; pause = min(2*pause, 200*time.Millisecond) {
		select {
		case <-hint:
			fmt.Fprintln(notes, "Still running. `tfctl approvals list` shows whether it waits for you. Ctrl-C leaves it running.")
		case <-time.After(pause):
		}
		runs, err := rpc(ctx, dir, messages.JobHistory, messages.JobRef{ID: run.Job})
		if err != nil {
			return run, err
		}
		if i := slices.IndexFunc(runs, func(ended messages.Run) bool { return ended.Session == run.Session }); i >= 0 {
			run = runs[i]
		}
	}
	return run, nil
}

func describeJobs(out io.Writer, jobs []messages.JobInfo) {
	if len(jobs) == 0 {
		fmt.Fprintln(out, "There are no jobs. Add one with `tfctl cron add`.")
		return
	}
	table := newTable(out, "ID\tSCHEDULE\tNEXT\tCEILING\tTASK")
	for _, job := range jobs {
		schedule, next := cmp.Or(excerpt(job.Expression), "-"), "-"
		if !job.At.IsZero() {
			schedule = "once"
		}
		if job.Running != "" {
			next = "running"
		} else if len(job.Next) > 0 {
			next = job.Next[0].Format(dueLayout)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", job.ID, schedule, next, job.Ceiling, excerpt(cmp.Or(job.Task, job.Text, "TRIGGER.md")))
	}
	_ = table.Flush() // into memory
}

func describeRuns(out io.Writer, runs []messages.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(out, "It has not run yet.")
		return
	}
	table := newTable(out, "STARTED\tOUTCOME\tTOKENS\tLABEL\tTEXT")
	for _, run := range runs {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", localTime(run.Started), run.Outcome, run.Tokens, run.Label, excerpt(run.Text))
	}
	_ = table.Flush() // into memory
}
