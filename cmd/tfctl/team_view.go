package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	watchInterval = 200 * time.Millisecond
	spinner       = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

func teamLabel(team messages.TeamStatus) messages.Label {
	return messages.Label{Level: team.Taint, Untrusted: team.Untrusted}
}

func describeTeams(out io.Writer, teams []messages.TeamStatus) {
	if len(teams) == 0 {
		fmt.Fprintln(out, "There are no teams yet. Ask your agent for one, or see `tfctl team create --help`.")
		return
	}
	table := newTable(out, "TEAM\tSTATUS\tLABEL\tMEMBERS\tCREATED\tNAME")
	for _, team := range teams {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", team.ID, team.State, teamLabel(team), len(team.Members), localTime(team.Created), excerpt(team.Name))
	}
	_ = table.Flush() // into memory
}

func describeTeam(out io.Writer, team messages.TeamStatus) {
	fmt.Fprintln(out, strings.Join(teamLines(team, false, '●'), "\n"))
	if team.Result != "" {
		fmt.Fprintf(out, "\n%s\n", team.Result)
	}
}

// teamLines is a heading and a line for each member. busy marks those at work.
func teamLines(team messages.TeamStatus, p painter, busy rune) []string {
	lines := []string{fmt.Sprintf("%s (%s)  %s  %s", p.paint(inkBold, excerpt(team.Name)), team.ID, team.State, p.label(teamLabel(team)))}
	width := 0
	for _, member := range team.Members {
		width = max(width, utf8.RuneCountInString(roleOf(member)))
	}
	for _, member := range team.Members {
		mark, with := '○', inkFaint
		switch member.State {
		case messages.MemberActive:
			mark, with = busy, inkCyan
		case messages.MemberCompleted:
			mark, with = '✓', inkGreen
		case messages.MemberFailed:
			mark, with = '✗', inkRed
		}
		line := fmt.Sprintf("  %s %-*s  %s  %s", p.paint(with, string(mark)), width, roleOf(member),
			p.paint(with, fmt.Sprintf("%-9s", member.State)), p.label(messages.Label{Level: member.Taint}))
		if notes := notesOn(member); notes != "" {
			line += strings.Repeat(" ", len(messages.Confidential.String())-len(member.Taint.String())+2) + notes
		}
		lines = append(lines, line)
	}
	return lines
}

func roleOf(member messages.MemberStatus) string {
	if member.IsLead {
		return member.Role + " (leader)"
	}
	return member.Role
}

func notesOn(member messages.MemberStatus) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, excerpt(text))
		}
	}
	note(member.Doing != "", member.Doing)
	note(member.Unread > 0, fmt.Sprintf("%d unread", member.Unread))
	note(member.Restarts > 0, fmt.Sprintf("restarts: %d", member.Restarts))
	note(member.Cause != "", member.Cause)
	return strings.Join(notes, " · ")
}

// teamView shows a team as it changes: redrawn in place on a terminal, and
// otherwise as the lines that are new.
type teamView struct {
	out     io.Writer
	live    bool
	painter painter
	shown   []string
	frames  int
}

func (v *teamView) show(team messages.TeamStatus, footer string) {
	if !v.live {
		lines := teamLines(team, false, '●')
		for i, line := range lines {
			if i >= len(v.shown) || line != v.shown[i] {
				fmt.Fprintln(v.out, time.Now().Format(time.TimeOnly), line)
			}
		}
		v.shown = lines
		return
	}
	marks := []rune(spinner)
	v.frames++
	lines := append(teamLines(team, v.painter, marks[v.frames%len(marks)]), v.painter.paint(inkFaint, footer))
	// Wrapping is off for just this write, so that a line is one row at any width.
	fmt.Fprint(v.out, strings.Repeat("\x1b[A", len(v.shown))+"\r\x1b[?7l\x1b[K"+strings.Join(lines, "\n\x1b[K")+"\n\x1b[?7h")
	v.shown = lines
}

// follow shows a team until it stops running. It waits out a restart of the daemon, as the team does.
func (v *teamView) follow(fetch func() (messages.TeamStatus, error)) (messages.TeamStatus, error) {
	team, err := fetch()
	if err != nil {
		return team, err
	}
	for heard := time.Now(); team.State == messages.TeamRunning; {
		footer := fmt.Sprintf("%v left. Ctrl-C leaves the team at work.", max(time.Until(team.Deadline), 0).Round(time.Second))
		if err != nil {
			footer = "Waiting for the daemon."
		}
		v.show(team, footer)
		time.Sleep(watchInterval)
		var latest messages.TeamStatus
		if latest, err = fetch(); err == nil {
			team, heard = latest, time.Now()
		} else if time.Since(heard) > daemonPatience {
			return team, err
		}
	}
	v.show(team, "")
	return team, nil
}

func watchTeam(cmd *cobra.Command, dir config.Dir, args []string) error {
	out := cmd.OutOrStdout()
	view := teamView{out: out, live: isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb", painter: painterFor(os.Stdout)}
	asJSON, _ := cmd.Flags().GetBool("json")
	if asJSON {
		view.out = io.Discard
	}
	team, err := view.follow(func() (messages.TeamStatus, error) {
		return rpc(cmd.Context(), dir, messages.GetTeam, messages.TeamOrder{Team: args[0]})
	})
	switch {
	case err != nil:
	case asJSON:
		err = writeJSON(out, team)
	case team.Result != "":
		_, err = fmt.Fprintln(out, printable(team.Result))
	}
	return cmp.Or(err, shortfall(team))
}

// shortfall says why a team that is not running has not completed.
func shortfall(team messages.TeamStatus) error {
	switch team.State {
	case messages.TeamPaused:
		return fmt.Errorf("the team is paused, because its leader failed: %s\n`tfctl team resume %s` starts it again", team.Members[0].Cause, team.ID)
	case messages.TeamTimedOut:
		return errors.New("the team ran out of time or turns: give the next a smaller task, or a higher max_lifetime_seconds")
	case messages.TeamDisbanded:
		return errors.New("the team was disbanded")
	}
	return nil
}
