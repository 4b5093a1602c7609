package team

import (
	"cmp"
	"fmt"

	"triggerfish/messages"
)

func (t *Teams) describe(record *messages.Team) (messages.TeamStatus, error) {
	status := messages.TeamStatus{ID: record.ID, Name: record.Name, State: record.State, Created: record.Created, Deadline: record.Deadline}
	label := record.Label
	for i, member := range record.Members {
		session, _, err := messages.Sessions.Get(t.store, string(member.Session))
		inHand, inboxErr := t.inHand(member.Session)
		if err := cmp.Or(err, inboxErr); err != nil {
			return status, err
		}
		label = label.Join(session.Label)
		shown := messages.MemberStatus{
			Role: member.Role, Session: member.Session, IsLead: i == 0, State: member.State,
			Taint: max(session.Label.Level, messages.Public), Restarts: member.Restarts, Cause: member.Cause,
		}
		if inHand > 0 && member.State != messages.MemberFailed && !record.State.Ended() {
			shown.State, shown.Unread, shown.Doing = messages.MemberActive, inHand-1, doing(&session.Turn)
		}
		status.Members = append(status.Members, shown)
	}
	if status.Taint, status.Untrusted = label.Level, label.Untrusted; record.State.Ended() {
		status.Result = record.Result
	}
	return status, nil
}

func doing(turn *messages.Turn) string {
	switch {
	case turn.Asking != nil:
		return "waiting for approval"
	case turn.LastTool != "":
		return fmt.Sprintf("step %d, after %s", turn.Steps+1, turn.LastTool)
	}
	return "thinking"
}

// inHand counts a session's messages that are unread or being answered.
func (t *Teams) inHand(session messages.SessionID) (count int, err error) {
	err = t.store.Scan(messages.Range{Prefix: string(messages.Inbox) + string(session) + "/"}, func(string, []byte) bool {
		count++
		return true
	})
	return count, err
}
