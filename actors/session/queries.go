package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

const (
	maxPage      = 10_000
	maxNameBytes = 200

	// maxHeld is how many waiting messages a client is given as it joins.
	maxHeld  = 1000
	moreHeld = "Older messages are waiting too. Open this conversation again to see them."
)

// Open addresses messages from the owner to a terminal conversation.
func (d *Directory) Open(agent, name string) (messages.Inbound, error) {
	agents := d.world().Config.Agents
	agent = cmp.Or(agent, agents.Default)
	if _, known := agents.ByID[agent]; !known {
		return messages.Inbound{}, fmt.Errorf("there is no agent %q: name one from the agents list in triggerfish.yaml", agent)
	}
	if len(name) > maxNameBytes {
		return messages.Inbound{}, fmt.Errorf("the session's name is longer than %d bytes: choose a shorter one", maxNameBytes)
	}
	audience := messages.InTerminal(cmp.Or(name, messages.DefaultName))
	return messages.Inbound{Session: audience.Conversation(agent), Agent: agent, Audience: audience, FromOwner: true}, nil
}

// Greet tells a client that joins a terminal conversation how it stands. Of
// what waits there, one that is unattended is given only the open questions.
func (d *Directory) Greet(id messages.SessionID, unattended bool) (messages.Greeting, error) {
	cfg := d.world().Config
	record, _, err := messages.Sessions.Get(d.store, string(id))
	if err != nil {
		return messages.Greeting{}, err
	}
	agent, _, _ := strings.Cut(string(id), ":")
	greeting := messages.Greeting{Entries: record.Len(), Label: record.Label.Join(messages.Label{Level: messages.Public})}
	greeting.Model, _ = gate.FirstModel(cfg.Models, greeting.Label.Level, cfg.Agents.ByID[agent].Model)
	err = messages.Inbox.Scan(d.store, messages.Range{Prefix: string(id) + "/"}, func(_ string, in messages.Inbound) bool {
		greeting.Busy = in.Session == id && in.From == ""
		return !greeting.Busy
	})
	if err != nil {
		return greeting, err
	}
	if greeting.Held, err = d.held(id, unattended); len(greeting.Held) > 0 {
		_ = d.store.Save(context.Background()) // some may be delivered, and waiting to be deleted
		greeting.Held, err = d.held(id, unattended)
	}
	for i, held := range greeting.Held {
		greeting.Held[i], _ = gate.Send(cfg, held, d.tree.Publish)
	}
	return greeting, err
}

func terminalOutbox(id messages.SessionID) messages.Range {
	return messages.Range{Prefix: messages.Terminal + "/" + string(id) + "/"}
}

// held reads the newest messages that wait for a terminal conversation, oldest first.
func (d *Directory) held(id messages.SessionID, onlyQuestions bool) (held []messages.Outgoing, err error) {
	newest := terminalOutbox(id)
	newest.Reverse = true
	err = messages.Outbox.Scan(d.store, newest, func(_ string, out messages.Outgoing) bool {
		if len(held) == maxHeld {
			out = messages.Outgoing{Session: id, To: out.To, Label: messages.Label{Level: messages.Public}, Text: moreHeld}
		}
		held = append(held, out)
		return len(held) <= maxHeld
	})
	slices.Reverse(held)
	return slices.DeleteFunc(held, func(out messages.Outgoing) bool { return onlyQuestions && out.Approval == "" }), err
}

// Delivered takes a message that a client has been shown out of the outbox.
// It is not worth a sync of its own: at worst a crash shows it twice.
func (d *Directory) Delivered(out messages.Outgoing) {
	if out.Approval == "" { // a question stays until it is closed
		d.store.Later(messages.Outbox.Delete(out.Key()))
	}
}

// List describes a page of the stored sessions.
func (d *Directory) List(_ context.Context, query messages.SessionQuery) ([]messages.SessionInfo, error) {
	limit := maxPage
	if query.Limit > 0 {
		limit = min(query.Limit, maxPage)
	}
	infos := []messages.SessionInfo{}
	err := messages.Sessions.Scan(d.store, messages.Range{From: string(query.After) + "\x00"}, func(_ string, record messages.Session) bool {
		infos = append(infos, d.describe(&record))
		return len(infos) < limit
	})
	return infos, err
}

// Get describes one session.
func (d *Directory) Get(_ context.Context, ref messages.SessionRef) (messages.SessionInfo, error) {
	record, err := d.find(d.world().Config.Agents.Default, ref.Session)
	if err != nil {
		return messages.SessionInfo{}, err
	}
	return d.describe(&record), nil
}

// History reads the end of a session's transcript.
func (d *Directory) History(_ context.Context, query messages.HistoryQuery) ([]messages.Entry, error) {
	record, err := d.find(d.world().Config.Agents.Default, query.Session)
	if err != nil {
		return nil, err
	}
	end := max(record.Len()-max(query.Skip, 0), 0)
	count := end
	if query.Limit > 0 {
		count = min(query.Limit, end)
	}
	return readEntries(d.store, &record, end-count, count)
}

// find takes a session's id, or the name of a terminal conversation.
func (d *Directory) find(agent string, name messages.SessionID) (messages.Session, error) {
	short := messages.InTerminal(string(name)).Conversation(agent)
	for _, id := range []messages.SessionID{name, short} {
		if record, found, err := messages.Sessions.Get(d.store, string(id)); found || err != nil {
			return record, err
		}
	}
	return messages.Session{}, fmt.Errorf("there is no session %q: `tfctl sessions list` shows them", name)
}

func (d *Directory) describe(record *messages.Session) messages.SessionInfo {
	return messages.SessionInfo{
		ID: record.ID, Agent: record.Agent, Channel: record.Audience.Channel, Kind: record.Errand.Kind, Creator: record.Errand.Creator,
		Taint: record.Label.Level, Untrusted: record.Label.Untrusted, Clearance: gate.Of(d.world().Config, record).Clearance,
		Rises: append([]messages.Rise{}, record.Rises...), Entries: record.Len(), Created: record.Created, Updated: record.Updated,
	}
}
