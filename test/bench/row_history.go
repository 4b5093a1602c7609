package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"triggerfish/adapters/store"
	"triggerfish/messages"
)

const (
	historyRestarts = 15
	// uncompacted is midway between what a compaction keeps and what starts the next.
	uncompacted = 280
)

var longHistory = workload{
	oursOnly: true,
	rows: []row{
		{name: "Turn after a restart, 1,000 entries", unit: "ms"},
		{name: "Turn after a restart, 100,000 entries", unit: "ms"},
		{name: "Turn after a restart, 100,000 against 1,000", unit: "times", atMost: 1.2},
	},
	measure: func(t *trial) ([]float64, error) {
		short, err := t.turnAfterRestart(1000)
		if err != nil {
			return nil, err
		}
		long, err := t.turnAfterRestart(100_000)
		return []float64{short, long, long / short}, err
	},
}

// turnAfterRestart times joining a stored conversation and one answer in it.
func (t *trial) turnAfterRestart(entries int) (float64, error) {
	name := "long" + t.nextSerial()
	_ = t.kill()
	if err := storeConversation(dataDir(t.site).Store(), name, entries); err != nil {
		return 0, err
	}
	var times []float64
	for range historyRestarts {
		if err := cmp.Or(t.crash(), t.awaitGateway()); err != nil {
			return 0, err
		}
		start := time.Now()
		c, err := t.join(name)
		if err == nil {
			err = c.turn()
		}
		if err != nil {
			return 0, err
		}
		times = append(times, milliseconds(time.Since(start)))
	}
	return median(times), nil
}

// storeConversation writes a conversation as automatic compaction leaves it.
func storeConversation(dir, name string, entries int) error {
	db, err := store.Open(dir)
	if err != nil {
		return err
	}
	record := storeEntries(db, name, entries)
	record.Summary = messages.Summary{ID: record.Next(), Covers: entries - uncompacted}
	key := string(record.ID) + "/" + messages.Ordinal(record.Summary.ID) + "/" + messages.Ordinal(uint64(record.Summary.Covers))
	summary := messages.Summaries.Put(key, storedEntry(0))
	return errors.Join(db.Save(context.Background(), summary, messages.Sessions.Put(string(record.ID), record)), db.Close())
}

// storeEntries queues a transcript, and returns the record that holds it.
func storeEntries(db *store.Store, name string, entries int) messages.Session {
	audience := messages.InTerminal(name)
	record := messages.NewSession(audience.Conversation(messages.DefaultName), messages.DefaultName, audience, messages.Owner, messages.Restricted, time.Now())
	for n := range entries {
		db.Later(messages.Entries.Put(string(record.ID)+"/"+messages.Ordinal(record.Next()), storedEntry(n)))
		record.Spans[0].To++
	}
	return record
}

func storedEntry(n int) messages.Entry {
	return messages.Entry{Speaker: [...]messages.Speaker{messages.FromUser, messages.FromAssistant}[n%2], At: time.Now(), Text: strings.Repeat("some words ", 10)}
}
