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
	return messages.None{}, d.landAnswer(answering(&approval, answer.Approved))
}

func (d *Directory) landAnswer(batch messages.Batch) error {
	err := <-d.Land(context.Background(), batch)
	if errors.Is(err, messages.ErrDuplicate) {
		return errNoApproval
	}
	return err
}

func answering(approval *messages.Approval, approved bool) messages.Batch {
	return messages.Batch{
		Inbound: []messages.Inbound{{Session: approval.Session, Answer: &messages.Answer{ID: approval.ID, Approved: approved}}},
		Writes:  []messages.Write{messages.Seen.Put("approval:"+approval.ID, true).For(approvalLasts).Once(), messages.Approvals.Delete(approval.ID)},
	}
}

// answerInChat carries out /approve or /deny, which may be meant for another
// session than the one that it was typed in. The answer lands with the message,
// so that one which is delivered twice answers once. If the result is a
// Refusal, nothing has landed.
func (d *Directory) answerInChat(in *messages.Inbound, also []messages.Write) error {
	cmd, id, _ := parseCommand(in)
	waiting, err := d.Approvals(context.Background(), messages.None{})
	clearance := gate.Audience(d.world().Config, in.Audience).Clearance
	waiting = slices.DeleteFunc(waiting, func(a messages.Approval) bool {
		meant := strings.EqualFold(a.ID, id) || id == "" && a.Prompt.Session == in.Session && d.shown(&a)
		return !meant || !a.Label.Level.FlowsTo(clearance) // nobody approves what they cannot be shown
	})
	switch {
	case err != nil:
		return err
	case len(waiting) == 0:
		return errNoApproval
	case len(waiting) > 1:
		return messages.Refusal("several approvals are waiting: add the id of the one that you mean")
	}
	batch := answering(&waiting[0], cmd.Name == "approve")
	batch.Inbound, batch.Writes = slices.Insert(batch.Inbound, 0, *in), append(batch.Writes, also...)
	return d.landAnswer(batch)
}

// shown reports whether the owner can have read a prompt.
func (d *Directory) shown(approval *messages.Approval) bool {
	if approval.Prompt.To.Channel == messages.Terminal {
		return true
	}
	_ = d.store.Save(context.Background()) // its receipt may be on its way to the disk
	_, unsent, err := messages.Outbox.Get(d.store, approval.Prompt.Key())
	return !unsent && err == nil
}

func isAnswer(in *messages.Inbound) bool {
	cmd, _, _ := parseCommand(in)
	return in.FromOwner && (cmd.Name == "approve" || cmd.Name == "deny")
}
