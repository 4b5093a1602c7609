package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

var errNoApproval = messages.Refusal("no such approval is waiting: it was answered, withdrawn or has expired. `tfctl approvals list` shows those that wait")

// Approvals lists what waits for the owner, oldest first.
func (d *Directory) Approvals(context.Context, messages.None) ([]messages.Approval, error) {
	waiting, err := messages.Approvals.List(d.store, "")
	slices.SortFunc(waiting, func(a, b messages.Approval) int { return a.Asked.Compare(b.Asked) })
	return waiting, err
}

// Answer hands the owner's word to the session that asked. Of two answers, one counts.
func (d *Directory) Answer(_ context.Context, answer messages.Answer) (messages.None, error) {
	answer.ID = strings.ToLower(answer.ID)
	approval, found, err := messages.Approvals.Get(d.store, answer.ID)
	if !found {
		return messages.None{}, cmp.Or[error](err, errNoApproval)
	}
	err = <-d.Land(context.Background(), messages.Batch{
		Inbound: []messages.Inbound{{Session: approval.Session, Answer: &answer}},
		Writes:  []messages.Write{messages.Seen.Put("approval:"+answer.ID, true).For(approvalLasts).Once(), messages.Approvals.Delete(answer.ID)},
	})
	if errors.Is(err, messages.ErrDuplicate) {
		err = errNoApproval
	}
	return messages.None{}, err
}

// answerInChat carries out /approve or /deny, which may be meant for another
// session than the one that it was typed in. The message keeps the outcome.
func (d *Directory) answerInChat(in *messages.Inbound) error {
	cmd, id, _ := parseCommand(in)
	if !in.FromOwner || cmd.name != "approve" && cmd.name != "deny" {
		return nil
	}
	waiting, err := d.Approvals(context.Background(), messages.None{})
	clearance := gate.Audience(d.world().Config, in.Audience).Clearance
	waiting = slices.DeleteFunc(waiting, func(a messages.Approval) bool {
		meant := strings.EqualFold(a.ID, id) || id == "" && a.Prompt.Session == in.Session
		return !meant || !a.Label.Level.FlowsTo(clearance) // nobody approves what they cannot be shown
	})
	switch {
	case err != nil:
	case len(waiting) == 0:
		err = errNoApproval
	case len(waiting) > 1:
		err = messages.Refusal("several approvals are waiting: add the id of the one that you mean")
	default:
		_, err = d.Answer(context.Background(), messages.Answer{ID: waiting[0].ID, Approved: cmd.name == "approve"})
	}
	if refusal, ok := errors.AsType[messages.Refusal](err); ok {
		in.Refused, err = refusal, nil
	}
	return err
}
