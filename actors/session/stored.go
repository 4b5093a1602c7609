package session

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// pastID names a session that its conversation has left behind.
func pastID(conversation messages.SessionID, generation int) messages.SessionID {
	return conversation + "@" + messages.SessionID(strconv.Itoa(generation+1))
}

func isPast(id messages.SessionID) bool { return strings.Contains(string(id), "@") }

func conversationOf(id messages.SessionID) string {
	conversation, _, _ := strings.Cut(string(id), "@")
	return conversation
}

// entryPrefix is shared by all the sessions of one conversation.
func entryPrefix(id messages.SessionID) string { return conversationOf(id) + "/" }

// load reads a session with its inbox, opening it if this is its first message.
func load(store messages.Reader, world *World, id messages.SessionID) (s state, err error) {
	if s.queue, err = messages.Inbox.List(store, string(id)+"/"); err != nil {
		return s, err
	}
	var found bool
	if s.record, found, err = messages.Sessions.Get(store, string(id)); err != nil {
		return s, err
	}
	if len(s.queue) > 0 {
		s.lastSeq = s.queue[len(s.queue)-1].Seq
	}
	if found {
		s.history, err = readHistory(store, &s.record)
		return s, err
	}
	if len(s.queue) == 0 {
		return s, fmt.Errorf("session %s has neither a record nor a message", id)
	}
	first := s.queue[0]
	role := gate.Audience(world.Config, first.Audience).Role
	s.record = messages.NewSession(id, first.Agent, first.Audience, role, messages.Restricted, time.Now())
	return s, nil
}

// readHistory reads what a model is shown: the summary, and the entries after it.
func readHistory(store messages.Reader, record *messages.Session) ([]messages.Entry, error) {
	covered := record.Summary.Covers
	entries, err := readEntries(store, record, covered, record.Len()-covered)
	if covered == 0 || err != nil {
		return entries, err
	}
	summary, _, err := messages.Summaries.Get(store, summaryKey(record.ID, record.Summary))
	return slices.Insert(entries, 0, summary), err
}

// readEntries reads count entries of a session's transcript, after skipping some.
func readEntries(store messages.Reader, record *messages.Session, skip, count int) ([]messages.Entry, error) {
	entries := make([]messages.Entry, 0, count)
	for _, span := range record.Spans {
		length := int(span.To - span.From)
		want := min(count, len(entries)+length-skip)
		if want > len(entries) {
			keys := messages.Range{Prefix: entryPrefix(record.ID), From: messages.Ordinal(span.From + uint64(skip))}
			err := messages.Entries.Scan(store, keys, func(_ string, entry messages.Entry) bool {
				entries = append(entries, entry)
				return len(entries) < want
			})
			if err != nil {
				return nil, err
			}
		}
		skip = max(skip-length, 0)
	}
	return entries, nil
}
