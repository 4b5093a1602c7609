package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxMembers      = 12
	maxTeams        = 1000
	maxTeamsOfOne   = 5 // at once, of one session
	teamHops        = 3 // so that one team's result can set off only a few more
	maxPlanBytes    = 100 << 10
	defaultIdle     = 300 * time.Second
	defaultLifetime = 3600 * time.Second
	maxSeconds      = 7 * 24 * 3600
)

var roleName = regexp.MustCompile(`^[\pL\pN][\pL\pN _-]*$`)

// founding is a team that is ready to start.
type founding struct {
	record messages.Team
	batch  messages.Batch
	lowest messages.Level // of its members' ceilings
}

// found checks a plan in full, and starts nothing.
func found(cfg *config.Config, id string, creator messages.Caller, plan messages.TeamPlan, now time.Time) (*founding, error) {
	if err := check(&plan, creator); err != nil {
		return nil, err
	}
	hops, err := creator.Onward(teamHops)
	if err != nil {
		return nil, err
	}
	f := &founding{lowest: creator.Clearance, record: messages.Team{
		ID: id, Name: plan.Name, State: messages.TeamRunning, Agent: creator.Agent, Audience: creator.Audience,
		Creator: creator.Session, Label: creator.Label, Created: now, Hops: hops,
		IdleAfter: cmp.Or(time.Duration(plan.IdleSeconds)*time.Second, defaultIdle),
		Deadline:  now.Add(cmp.Or(time.Duration(plan.LifeSeconds)*time.Second, defaultLifetime)),
	}}
	creator.Session = cmp.Or(creator.Session, messages.TheOwner)
	for _, member := range plan.Members {
		errand := messages.Errand{
			Kind: messages.TeamMember, Brief: brief(&plan, member),
			Account: messages.Account{Name: "team/" + id, Setting: "budget.team_tokens"},
		}
		if member.Model != "" {
			if errand.Model, err = cfg.Models.Resolve(member.Model); err != nil {
				return nil, fmt.Errorf("the model of %q: %w", member.Role, err)
			}
		}
		session := creator.Delegate(messages.MemberID(id, member.Role), cmp.Or(member.Ceiling, messages.Restricted).Capped(plan.Ceiling), errand, now)
		f.lowest = min(f.lowest, session.Ceiling)
		f.record.Members = append(f.record.Members, messages.Member{Role: member.Role, Session: session.ID, State: messages.MemberIdle, Since: now})
		f.batch.Writes = append(f.batch.Writes, messages.Sessions.Put(string(session.ID), session).Once())
		task := member.InitialTask
		if member.IsLead {
			task = strings.TrimSpace(plan.Task + "\n\n" + task)
		}
		if task != "" {
			f.batch.Inbound = append(f.batch.Inbound, messages.Inbound{Session: session.ID, From: creator.Session, Hops: hops, Label: creator.Label, Text: task})
		}
	}
	f.batch.Writes = append(f.batch.Writes, messages.Teams.Put(id, f.record))
	f.batch.Events = []messages.Event{messages.TeamChanged{Team: id, State: messages.TeamRunning}}
	return f, nil
}

// check also puts the plan in order: roles in lower case, and the leader first.
func check(plan *messages.TeamPlan, creator messages.Caller) error {
	switch n := len(plan.Members); {
	case strings.TrimSpace(plan.Name) == "" || strings.TrimSpace(plan.Task) == "":
		return errors.New("a team needs a name and a task")
	case n == 0 || n > maxMembers:
		return fmt.Errorf("a team has 1 to %d members, not %d", maxMembers, n)
	case min(plan.IdleSeconds, plan.LifeSeconds) < 0 || max(plan.IdleSeconds, plan.LifeSeconds) > maxSeconds:
		return fmt.Errorf("idle_timeout_seconds and max_lifetime_seconds go from 1 to %d, a week", maxSeconds)
	}
	if err := checkCeiling("the team", plan.Ceiling, creator); err != nil {
		return err
	}
	var leaders, others []messages.MemberPlan
	roles, size := map[string]bool{}, len(plan.Name)+len(plan.Task)
	for _, member := range plan.Members {
		member.Role = strings.ToLower(strings.TrimSpace(member.Role))
		switch size += len(member.Description) + len(member.InitialTask); {
		case !roleName.MatchString(member.Role) || len(member.Role) > 64:
			return fmt.Errorf("the role %.80q is not a short name of letters, digits, spaces, - and _", member.Role)
		case roles[member.Role]:
			return fmt.Errorf("two members have the role %q: give each its own", member.Role)
		case size > maxPlanBytes:
			return fmt.Errorf("the tasks and descriptions pass %d KiB: put the detail in a file", maxPlanBytes>>10)
		case member.IsLead:
			leaders = append(leaders, member)
		default:
			others = append(others, member)
		}
		roles[member.Role] = true
		if err := checkCeiling(member.Role, member.Ceiling, creator); err != nil {
			return err
		}
	}
	if len(leaders) != 1 {
		return fmt.Errorf("a team has exactly one leader, not %d: set is_lead on one member", len(leaders))
	}
	plan.Members = slices.Concat(leaders, others)
	return nil
}

// checkCeiling leaves a ceiling below the creator's label to the gate, which audits the write-down.
func checkCeiling(whose string, ceiling messages.Level, creator messages.Caller) error {
	if ceiling > creator.Clearance {
		return fmt.Errorf("above clearance: the ceiling of %s, %s, is above this conversation's clearance, %s. Lower it", whose, ceiling, creator.Clearance)
	}
	return nil
}

func brief(plan *messages.TeamPlan, self messages.MemberPlan) string {
	var text strings.Builder
	fmt.Fprintf(&text, "You are %q in the team %q. Its task:\n%s\n\nThe members:\n", self.Role, plan.Name, plan.Task)
	for _, member := range plan.Members {
		fmt.Fprintf(&text, "- %s", member.Role)
		if member.IsLead {
			text.WriteString(" (leader)")
		}
		if member.Ceiling != 0 {
			fmt.Fprintf(&text, " (may see up to %s)", member.Ceiling)
		}
		fmt.Fprintf(&text, ": %s\n", member.Description)
	}
	text.WriteString("\nWrite to a member with sessions_send, by role. Messages come to you by themselves: to wait for one, end your turn. ")
	if self.IsLead {
		text.WriteString("You lead: hand out the work, and you will be told as each member finishes or fails. When the task is done, call team_disband with the complete result.")
	} else {
		text.WriteString("What you end a turn with goes to the leader, so end with your complete findings. Send no thanks or acknowledgements.")
	}
	return text.String()
}

// start commits a team, unless a run of the same call that a crash cut short has.
func (t *Teams) start(ctx context.Context, f *founding) error {
	if _, err := t.find(f.record.ID); err == nil {
		return nil
	}
	own := 0
	for _, team := range t.live.All {
		if f.record.Creator != "" && team.creator == f.record.Creator {
			own++
		}
	}
	if own >= maxTeamsOfOne || t.live.Len() >= maxTeams {
		return fmt.Errorf("a session may have %d teams at once, and the daemon %d: disband one first", maxTeamsOfOne, maxTeams)
	}
	if err := <-t.sessions.Land(ctx, f.batch); err != nil {
		return err
	}
	t.spawn(&f.record)
	return nil
}
