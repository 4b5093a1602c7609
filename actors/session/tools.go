package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

const (
	listedSessions = 50
	shownEntries   = 40
)

// Tools are those with which sessions start, read and write to each other.
// open says why a team's member takes no message, if it does not.
func (d *Directory) Tools(open func(messages.SessionID) error) []messages.Tool {
	send := func(_ context.Context, caller messages.Caller, args sendArgs) (messages.Plan, error) {
		if team := caller.Session.Team(); team != "" && !strings.ContainsAny(args.Session, ".:") {
			args.Session = string(messages.MemberID(team, strings.ToLower(args.Session)))
		}
		return d.PlanSend(caller, messages.SessionID(args.Session), args.Content, open)
	}
	return []messages.Tool{
		messages.NewTool("subagent", "Have a fresh sub-agent do a task, and wait for its result. It sees only the task.", messages.Owner, d.planSubagent),
		messages.NewTool("sessions_spawn", "Start a task in the background. Its result goes to the person.", messages.Owner, d.planSpawn),
		messages.NewTool("sessions_send", "Send a message to a session or, in a team, to a role.", messages.Owner, send),
		messages.NewTool("sessions_list", "List recent sessions.", messages.Owner, d.planList),
		messages.NewTool("sessions_history", "Read the end of another session's transcript.", messages.Owner, d.planHistory),
	}
}

type sendArgs struct {
	Session string `json:"session_id"`
	Content string `json:"content"`
}

// PlanSend plans a message to another session of the caller's agent. before is
// called as the message is sent, and may refuse it.
func (d *Directory) PlanSend(caller messages.Caller, to messages.SessionID, text string, before func(messages.SessionID) error) (messages.Plan, error) {
	receiver, err := d.sibling(caller, to)
	if err != nil {
		return messages.Plan{}, err
	}
	if receiver.ID == caller.Session || receiver.Errand.Kind == messages.SubAgent && !receiver.Errand.Aloud || isPast(receiver.ID) || receiver.Errand.Dismissed {
		return messages.Plan{}, fmt.Errorf("%s takes no message from you", receiver.ID)
	}
	kin, hops := receiver.ID.Team() != "" && receiver.ID.Team() == caller.Session.Team(), caller.Hops
	if !kin { // a team has a bound of its own
		kin = receiver.ID == caller.Errand.Creator || receiver.Errand.Creator == caller.Session
		if hops, err = caller.Onward(1); err != nil {
			return messages.Plan{}, err
		}
	}
	access := messages.Access{
		Target: string(receiver.ID), Reads: messages.Label{Level: messages.Public}, Changes: true, Resumes: true,
		Exit: &messages.Exit{Name: "the session " + string(receiver.ID), Level: gate.Of(d.world().Config, &receiver).Clearance},
		Acts: !kin, On: string(receiver.ID),
	}
	if caller.Errand.Sealed && receiver.Errand.Creator != caller.Session {
		access.Closed = "a sealed sub-agent answers only the person."
	}
	return messages.Plan{Access: access, Run: func(context.Context) (messages.Result, error) {
		err := before(receiver.ID)
		if err == nil {
			in := messages.Inbound{Session: receiver.ID, From: caller.Session, Root: receiver.Errand.Root, Hops: hops, Label: caller.Label, Text: text}
			err = <-d.Submit(in, messages.Seen.Put("call:"+caller.CallName(), true).For(reportsLast).Once())
		}
		if err != nil && !errors.Is(err, messages.ErrDuplicate) {
			return messages.Result{}, err
		}
		return messages.Result{Text: "Delivered. An answer would come as a message: end your turn instead of waiting."}, nil
	}}, nil
}

// sibling finds a session of the caller's own agent.
func (d *Directory) sibling(caller messages.Caller, name messages.SessionID) (messages.Session, error) {
	record, err := d.find(caller.Agent, name)
	if err != nil || record.Agent != caller.Agent {
		return record, fmt.Errorf("there is no session %q: sessions_list shows them", name)
	}
	return record, nil
}

type listArgs struct {
	Level messages.Level `json:"level,omitzero"`
}

func (d *Directory) planList(_ context.Context, caller messages.Caller, args listArgs) (messages.Plan, error) {
	level := max(caller.Label.Level, args.Level)
	return messages.Plan{Access: messages.Access{Reads: messages.Label{Level: level}}, Run: func(ctx context.Context) (messages.Result, error) {
		var newest []messages.Session
		err := messages.Sessions.Scan(d.store, messages.Range{}, func(_ string, record messages.Session) bool {
			if record.Agent == caller.Agent && record.Label.Level.FlowsTo(level) {
				i, _ := slices.BinarySearchFunc(newest, record.Updated, func(s messages.Session, t time.Time) int { return t.Compare(s.Updated) })
				newest = slices.Insert(newest, i, record)[:min(len(newest)+1, listedSessions)]
			}
			return ctx.Err() == nil
		})
		var result messages.Result
		lines := []string{fmt.Sprintf("Sessions at or below %s, newest first:", level)}
		for _, record := range newest {
			// An outsider chooses their own address, and a team's creator its roles.
			result.Label.Untrusted = result.Label.Untrusted || record.Label.Untrusted && record.ID != caller.Session
			lines = append(lines, fmt.Sprintf("%s (%s) %s", record.ID, record.Label, record.Updated.Local().Format(time.DateTime)))
		}
		result.Text = strings.Join(lines, "\n")
		return result, err
	}}, nil
}

type historyArgs struct {
	Session messages.SessionID `json:"session_id"`
}

func (d *Directory) planHistory(_ context.Context, caller messages.Caller, args historyArgs) (messages.Plan, error) {
	record, err := d.sibling(caller, args.Session)
	if err != nil {
		return messages.Plan{}, err
	}
	// What a person typed there is unmarked, and may be anything up to its clearance.
	reads := record.Label.Join(messages.Label{Level: gate.Of(d.world().Config, &record).Clearance})
	return messages.Plan{Access: messages.Access{Target: string(record.ID), Reads: reads}, Run: func(context.Context) (messages.Result, error) {
		count := min(record.Len(), shownEntries)
		entries, err := readEntries(d.store, &record, record.Len()-count, count)
		return messages.Result{Text: transcribe(entries, maxResultBytes/2)}, err
	}}, nil
}
