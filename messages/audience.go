package messages

import (
	"net/url"
	"strings"
)

// Terminal is the channel of the terminal and Tidepool.
const Terminal = "cli"

// DefaultName names the default agent, and the owner's default conversation.
const DefaultName = "main"

// Audience is who reads a conversation, and where.
type Audience struct {
	Channel string `json:"channel"`
	Chat    string `json:"chat"`
	Thread  string `json:"thread,omitzero"`
	// Person is the other party of a direct chat, as the transport
	// authenticated them. It is empty for a group and for an unknown sender.
	Person string `json:"person,omitzero"`
	Group  bool   `json:"group,omitzero"`
}

// InTerminal is the audience of the owner's conversation with this name.
func InTerminal(name string) Audience { return Audience{Channel: Terminal, Chat: name} }

// DirectChat is the audience of a private chat with an authenticated person.
func DirectChat(channel, person string) Audience {
	return Audience{Channel: channel, Chat: person, Person: person}
}

// Conversation names the session in which an agent talks to this audience.
func (a Audience) Conversation(agent string) SessionID {
	parts := []string{agent, a.Channel, url.QueryEscape(a.Chat)}
	if a.Channel != Terminal && !a.Group && a.Person != a.Chat {
		parts[2] += "!" // whoever only claims an address never joins its holder's conversation
	}
	if a.Thread != "" {
		parts = append(parts, url.QueryEscape(a.Thread))
	}
	return SessionID(strings.Join(parts, ":"))
}

// Role is how far an audience is known. The zero Role may do nothing.
type Role uint8

// The roles, from least to most trusted.
const (
	Stranger Role = iota + 1
	Guest         // a listed or paired person, or a group
	Owner
)

// Standing is what the config grants a session at this moment.
type Standing struct {
	Role      Role
	Clearance Level
}
