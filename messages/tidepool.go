package messages

import "time"

// The methods that serve a picture of the daemon.
const (
	OpenTidepool   Method[None, TidepoolLink] = "tidepool.open"
	GetTree        Method[None, []Node]       = "tree"
	RenderMarkdown Method[Texts, Texts]       = "markdown.render"
)

// TidepoolLink signs one browser in, once.
type TidepoolLink struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// Texts is Markdown on the way in, and inert HTML on the way back.
type Texts struct {
	Texts []string `json:"texts"`
}

// Node is one actor or part in the supervision tree.
type Node struct {
	ID     string `json:"id"` // such as channel/telegram
	Parent string `json:"parent,omitzero"`
	Name   string `json:"name"`
	// Label is a session's or a team's. Clearance is a channel's or a session's.
	Label     Label     `json:"label,omitzero"`
	Clearance Level     `json:"clearance,omitzero"`
	Condition Condition `json:"condition"`
	Cause     string    `json:"cause,omitzero"`
	Advice    string    `json:"advice,omitzero"`
	InHand    int       `json:"in_hand,omitzero"` // messages
	More      int       `json:"more,omitzero"`    // children left out
}

// Activity is an event as /events tells it. It holds nobody's words.
type Activity struct {
	Kind    string    `json:"kind"`
	At      time.Time `json:"at"`
	Session SessionID `json:"session,omitzero"`
	From    SessionID `json:"from,omitzero"`
	Name    string    `json:"name,omitzero"`
	State   string    `json:"state,omitzero"`
	Label   Label     `json:"label,omitzero"`
}
