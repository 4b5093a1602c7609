package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"triggerfish/config"
	"triggerfish/messages"
)

const maxTeamFileBytes = 1 << 20

const teamFileHelp = `The file is YAML or JSON, with one leader:

  name: briefing
  task: Write a page on tide pools.
  members:
    - {role: writer, description: Leads and writes., is_lead: true}
    - {role: researcher, description: Finds the facts.}

A team may also have classification_ceiling, idle_timeout_seconds and max_lifetime_seconds,
and a member model, classification_ceiling and initial_task.`

func teamCommand() *cobra.Command {
	cmd := commandGroup("team", "Run teams of agents")
	list := report(&cobra.Command{Use: "list", Short: "List the teams, newest first", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.TeamStatus, error) {
			return rpc(cmd.Context(), dir, messages.ListTeams, messages.None{})
		}, describeTeams)

	message := teamOrder("message TEAM TEXT", "Write to a team's leader, or to another member", cobra.MinimumNArgs(2), messages.MessageTeam)
	message.Flags().StringP("role", "r", "", "the member to write to (default: the leader)")

	cmd.AddCommand(
		teamCreateCommand(), list, teamStatusCommand(), message,
		teamOrder("resume TEAM", "Start a paused team, and any failed member, again", cobra.ExactArgs(1), messages.ResumeTeam),
		teamOrder("disband TEAM [REASON]", "End a team", cobra.MinimumNArgs(1), messages.DisbandTeam),
	)
	return cmd
}

// teamOrder makes a command that gives a team an order, and shows the team afterwards.
func teamOrder(use, short string, args cobra.PositionalArgs, method messages.Method[messages.TeamOrder, messages.TeamStatus]) *cobra.Command {
	return report(&cobra.Command{Use: use, Short: short, Args: args, ValidArgsFunction: completeTeam},
		func(cmd *cobra.Command, dir config.Dir, args []string) (messages.TeamStatus, error) {
			role, _ := cmd.Flags().GetString("role") // only message has one
			return rpc(cmd.Context(), dir, method, messages.TeamOrder{Team: args[0], Text: strings.Join(args[1:], " "), Role: role})
		}, describeTeam)
}

func teamStatusCommand() *cobra.Command {
	cmd := teamOrder("status TEAM", "Show who is doing what, or the result", cobra.ExactArgs(1), messages.GetTeam)
	watch := cmd.Flags().BoolP("watch", "w", false, "follow the team to its end; fails unless it completes")
	once := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *watch {
			return inDir(watchTeam)(cmd, args)
		}
		return once(cmd, args)
	}
	return cmd
}

func teamCreateCommand() *cobra.Command {
	var file, agent string
	cmd := report(&cobra.Command{Use: "create -f FILE", Short: "Start a team", Long: "Start a team. " + teamFileHelp, Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) (status messages.TeamStatus, err error) {
			if file == "" {
				return status, errors.New("name the team's file with -f, or - for stdin. `tfctl team create --help` has an example")
			}
			plan, err := readTeamFile(file, cmd.InOrStdin())
			if err != nil {
				return status, fmt.Errorf("cannot read a team from %s: %w\nSee `tfctl team create --help`", file, err)
			}
			if _, _, err := ensureDaemon(cmd.Context(), dir); err != nil {
				return status, err
			}
			return rpc(cmd.Context(), dir, messages.CreateTeam, messages.TeamRequest{TeamPlan: plan, Agent: agent})
		}, func(out io.Writer, team messages.TeamStatus) {
			describeTeam(out, team)
			fmt.Fprintf(out, "\nFollow it with `tfctl team status %s --watch`.\n", team.ID)
		})
	cmd.Flags().StringVarP(&file, "file", "f", "", "the team, as YAML or JSON; - for stdin")
	cmd.Flags().StringVarP(&agent, "agent", "a", "", "the agent whose team it is (default: agents.default)")
	return cmd
}

func readTeamFile(path string, input io.Reader) (messages.TeamPlan, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return messages.TeamPlan{}, err
		}
		defer file.Close()
		input = file
	}
	text, err := io.ReadAll(io.LimitReader(asUTF8(input), maxTeamFileBytes+1))
	if len(text) > maxTeamFileBytes {
		err = errors.New("it is larger than 1 MiB: shorten it")
	}
	if err != nil {
		return messages.TeamPlan{}, err
	}
	return parseTeam(text)
}

func parseTeam(text []byte) (plan messages.TeamPlan, err error) {
	if json.Valid(text) { // YAML lacks some of JSON's escapes, such as those of emoji
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&plan)
		return plan, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&plan); errors.Is(err, io.EOF) {
		return plan, errors.New("it is empty")
	} else if err != nil {
		return plan, err
	}
	for {
		var next *struct{} // stays nil for an empty document
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return plan, nil
		} else if err != nil || next != nil {
			return plan, cmp.Or(err, errors.New("it goes on after `---`: keep one team in a file"))
		}
	}
}

func completeTeam(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if dir, err := config.FindDir(); err == nil && len(args) == 0 {
		teams, _ := rpc(cmd.Context(), dir, messages.ListTeams, messages.None{})
		for _, team := range teams {
			ids = append(ids, cobra.CompletionWithDesc(team.ID, excerpt(team.Name)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
