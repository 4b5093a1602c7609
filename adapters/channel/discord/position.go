package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"triggerfish/messages"
)

const (
	bookmark = "position"
	// maxChats holds for direct chats and for servers' channels apart, so that
	// a busy server never pushes out a direct chat.
	maxChats = 100
	pageSize = 100
	maxPages = 10 // for each chat
)

// position is how far the bot has read. It outlives the process, as a bookmark.
type position struct {
	Root    string  `json:"root"`
	Session session `json:"session"`
	Chats   []chat  `json:"chats"` // the most recently active first
}

// session is what it takes to resume.
type session struct {
	ID       string `json:"id"`
	URL      string `json:"url"`
	Sequence int64  `json:"sequence"`
	BotID    string `json:"bot_id"`
	BotName  string `json:"bot_name"`
}

// chat is a channel in which a message was seen.
type chat struct {
	ID     string `json:"id"`
	Group  bool   `json:"group,omitzero"`
	Parent string `json:"parent,omitzero"` // of a thread
	Last   string `json:"last"`
	Behind bool   `json:"behind,omitzero"` // it has not been read since the session began
}

func (a *Adapter) recall(port messages.Port) error {
	if a.position != nil {
		return nil
	}
	saved, err := port.Bookmark(bookmark)
	if err != nil {
		return err
	}
	// The token must not go to a gateway that another endpoint named.
	if a.position = new(position); json.Unmarshal([]byte(saved), a.position) != nil || a.position.Root != a.root {
		a.position = &position{Root: a.root}
	}
	return nil
}

func (p *position) save(port messages.Port) {
	encoded, _ := json.Marshal(p) // plain fields cannot fail
	port.SetBookmark(bookmark, string(encoded))
}

// begin notes a new session, in which Discord replays nothing of the last.
func (p *position) begin(s session) {
	p.Session = s
	for i := range p.Chats {
		p.Chats[i].Behind = true
	}
}

func (p *position) index(id string) int {
	return slices.IndexFunc(p.Chats, func(c chat) bool { return c.ID == id })
}

// advance moves a chat to the front, and forgets the quietest if there are too many.
func (p *position) advance(active chat) {
	kept, alike := []chat{active}, 1
	for _, c := range p.Chats {
		if c.Group == active.Group {
			if c.ID == active.ID || alike == maxChats {
				continue
			}
			alike++
		}
		kept = append(kept, c)
	}
	p.Chats = kept
}

// catchUp reads what was said in the known chats while there was no session.
func (a *Adapter) catchUp(ctx context.Context, port messages.Port) error {
	defer a.position.save(port)
	for i := range a.position.Chats {
		if c := &a.position.Chats[i]; c.Behind {
			if err := a.readOn(ctx, port, c); err != nil && !isFinal(err) { // else it is deleted, or closed to the bot
				return err
			}
			c.Behind = false
		}
	}
	return nil
}

func (a *Adapter) readOn(ctx context.Context, port messages.Port, c *chat) error {
	for range maxPages {
		endpoint := fmt.Sprintf("%s?after=%s&limit=%d", discordgo.EndpointChannelMessages(c.ID), c.Last, pageSize)
		answer, err := a.rest().Request(http.MethodGet, endpoint, nil, discordgo.WithContext(ctx))
		if err != nil {
			return explain(err)
		}
		var page []message
		if err := json.Unmarshal(answer, &page); err != nil {
			return explain(err)
		}
		slices.Reverse(page) // it comes newest first
		if err := a.take(ctx, port, c, page...); err != nil || len(page) < pageSize {
			return err
		}
	}
	return nil
}

// receive takes a message from the gateway.
func (a *Adapter) receive(ctx context.Context, port messages.Port, m message) error {
	c := chat{ID: m.ChannelID, Group: m.GuildID != ""}
	if i := a.position.index(c.ID); i >= 0 {
		// A resumed session replays before it says so, and older messages go first.
		if a.position.Chats[i].Behind {
			if err := a.catchUp(ctx, port); err != nil {
				return err
			}
		}
		c = a.position.Chats[i]
	} else if c.Group {
		channel, err := a.rest().Channel(c.ID, discordgo.WithContext(ctx))
		switch err = explain(err); {
		case isFinal(err):
			return nil // it is gone, so there is nowhere to answer
		case err != nil:
			return err
		case channel.IsThread():
			c.Parent = channel.ParentID
		}
	}
	if err := a.take(ctx, port, &c, m); err != nil {
		return err
	}
	a.position.advance(c)
	a.position.save(port)
	return nil
}

// take hands over messages of one chat, oldest first, and only then marks them read.
func (a *Adapter) take(ctx context.Context, port messages.Port, c *chat, batch ...message) error {
	var arrivals []messages.Arrival
	last := c.Last
	for _, m := range batch {
		if last = m.ID; !m.isFromPerson() {
			continue
		}
		if !c.Group {
			a.setDirect(m.Author.ID, c.ID)
		}
		arrivals = append(arrivals, a.arrival(m, *c))
	}
	if err := port.Take(ctx, arrivals...); err != nil {
		return err
	}
	c.Last = last
	return nil
}
