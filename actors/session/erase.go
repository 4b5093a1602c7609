package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

// Deleting takes two steps. A session's record goes first, at once and whole.
// Then goes whatever no record of its conversation covers; a note in the store
// has that step taken again after a crash.

// deletesPerCommit fit in a commit with the longest keys.
const deletesPerCommit = 1000

const errInUse = messages.Refusal("it is at work: stop it with /stop, or disband its team, and then delete it")

// erase asks the supervisor to delete a record, if it is still as it was read.
type erase struct {
	record messages.Session
	unseen time.Time // what has waited for the terminal since before then goes too
	result chan<- error
}

func (s *supervisor) erase(c actor.Context, msg erase) {
	id := string(msg.record.ID)
	now, _, err := messages.Sessions.Get(s.store, id)
	child := s.children[msg.record.ID]
	if err != nil || child != nil && len(child.pending) > 0 || !now.Updated.Equal(msg.record.Updated) {
		msg.result <- cmp.Or[error](err, errInUse)
		return
	}
	if child != nil {
		s.stop(c, child)
	}
	writes := []messages.Write{messages.Sessions.Delete(id), messages.Erasing.Put(id, msg.unseen)}
	s.store.Commit(context.Background(), writes, func(err error) { msg.result <- err })
}

// Delete removes a conversation with all its sessions, or one that it has left behind.
func (d *Directory) Delete(ctx context.Context, ref messages.SessionRef) (messages.SessionInfo, error) {
	d.deleting.Lock()
	defer d.deleting.Unlock()
	record, err := d.find(d.world().Config.Agents.Default, ref.Session)
	if err != nil {
		return messages.SessionInfo{}, err
	}
	doomed, unseen := []messages.Session{record}, messages.SeqTime(messages.NextSeq(time.Now()))
	if !isPast(record.ID) {
		doomed, err = d.sessionsOf(string(record.ID))
	}
	for i := 0; i < len(doomed) && err == nil; i++ {
		if err = d.eraseRecord(ctx, doomed[i], unseen); err != nil {
			err = fmt.Errorf("%s was not deleted: %w", doomed[i].ID, err)
		}
	}
	return d.describe(&record), errors.Join(err, d.collect(ctx))
}

// Expire removes the sessions that have not been used for as long as they are kept.
func (d *Directory) Expire(ctx context.Context, keep config.Retention) error {
	d.deleting.Lock()
	defer d.deleting.Unlock()
	for page, more := (messages.Range{}), true; more; {
		var doomed []messages.Session
		err := messages.Sessions.Scan(d.store, page, func(id string, record messages.Session) bool {
			if life := lifeOf(keep, &record); life > 0 && time.Since(record.Updated) > life {
				doomed = append(doomed, record)
			}
			page.From = id + "\x00"
			return len(doomed) < deletesPerCommit && ctx.Err() == nil
		})
		more = len(doomed) == deletesPerCommit
		for _, record := range doomed {
			if failure := d.eraseRecord(ctx, record, time.Now().Add(-lifeOf(keep, &record))); !errors.Is(failure, errInUse) {
				err = cmp.Or(err, failure)
			}
		}
		if err := cmp.Or(err, d.collect(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func lifeOf(keep config.Retention, record *messages.Session) time.Duration {
	switch {
	case record.Errand.Kind != "":
		return keep.Background
	case record.Role == messages.Stranger:
		return keep.Strangers
	}
	return keep.Conversations
}

func (d *Directory) eraseRecord(ctx context.Context, record messages.Session, unseen time.Time) error {
	var inTeam bool // as a member, or as the creator that will hear of its end
	err := messages.Teams.Scan(d.store, messages.Range{}, func(id string, team messages.Team) bool {
		inTeam = id == record.ID.Team() || team.Creator == record.ID
		return !inTeam
	})
	trigger, _, triggerErr := messages.TriggerStates.Get(d.store, record.ID.Trigger())
	if err := cmp.Or(err, triggerErr); err != nil || inTeam || trigger.Running != nil && trigger.Running.Session == record.ID {
		return cmp.Or[error](err, errInUse)
	}
	result := make(chan error, 1)
	d.tree.Root.Send(d.pid, erase{record, unseen, result})
	return supervise.Outcome(ctx, result)
}

// sessionsOf reads a conversation's sessions as of one moment, the present one first.
func (d *Directory) sessionsOf(conversation string) (records []messages.Session, err error) {
	err = messages.Sessions.Scan(d.store, messages.Range{Prefix: conversation}, func(id string, record messages.Session) bool {
		if conversationOf(record.ID) == conversation {
			records = append(records, record)
		}
		return id < conversation+"A" // which follows "@"
	})
	return records, err
}

// collect finishes every deletion that was begun.
func (d *Directory) collect(ctx context.Context) error {
	begun := map[messages.SessionID]time.Time{}
	err := messages.Erasing.Scan(d.store, messages.Range{}, func(id string, unseen time.Time) bool {
		begun[messages.SessionID(id)] = unseen
		return true
	})
	var writes, notes []messages.Write
	swept := map[string]bool{}
	for id, unseen := range begun {
		if conversation := conversationOf(id); !swept[conversation] {
			orphans, failure := d.orphans(conversation)
			writes, err, swept[conversation] = append(writes, orphans...), cmp.Or(err, failure), true
		}
		waiting, failure := d.waitingSince(id, unseen)
		writes, err = append(writes, waiting...), cmp.Or(err, failure)
		notes = append(notes, messages.Erasing.Delete(string(id)))
	}
	for batch := range slices.Chunk(append(writes, notes...), deletesPerCommit) {
		if err == nil {
			err = d.store.Save(ctx, batch...)
		}
	}
	return err
}

// waitingSince deletes the messages for a terminal conversation from before a
// time that no client has taken. An open question stays. A past session has none.
func (d *Directory) waitingSince(id messages.SessionID, before time.Time) (deletes []messages.Write, err error) {
	err = messages.Outbox.Scan(d.store, terminalOutbox(id), func(key string, out messages.Outgoing) bool {
		if out.Approval == "" && messages.SeqTime(out.Seq).Before(before) {
			deletes = append(deletes, messages.Outbox.Delete(key))
		}
		return true
	})
	return deletes, err
}

// orphans deletes what no session of a conversation holds. It lists the keys
// before it reads the records, since each key is written with one that holds it.
func (d *Directory) orphans(conversation string) (deletes []messages.Write, err error) {
	var keys []string
	for _, table := range []string{string(messages.Entries), string(messages.Summaries), string(messages.Canvases)} {
		err = errors.Join(err, d.store.Scan(messages.Range{Prefix: table + conversation + "/"}, func(key string, _ []byte) bool {
			keys = append(keys, key)
			return true
		}))
	}
	records, readErr := d.sessionsOf(conversation)
	held := map[string]bool{}
	for i := range records {
		noteHeld(&records[i], held)
	}
	for _, key := range keys {
		if !held[key] {
			deletes = append(deletes, messages.Write{Key: key})
		}
	}
	return deletes, cmp.Or(err, readErr)
}

// noteHeld adds the keys of all that a session holds, or could go back to.
func noteHeld(record *messages.Session, held map[string]bool) {
	for _, span := range record.Spans {
		for number := span.From; number < span.To; number++ {
			held[string(messages.Entries)+entryPrefix(record.ID)+messages.Ordinal(number)] = true
		}
	}
	held[string(messages.Canvases)+record.Canvas] = true
	marks := []*messages.Mark{record.Mark(), record.Turn.Start}
	for _, rise := range record.Rises {
		marks = append(marks, rise.Before)
	}
	for _, mark := range marks {
		if mark != nil {
			held[string(messages.Summaries)+summaryKey(record.ID, mark.Summary)] = true
		}
	}
	if record.Outer != nil {
		noteHeld(record.Outer, held)
	}
}
