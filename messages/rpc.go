package messages

import "time"

// Method is a JSON-RPC method of the gateway, with the types of its parameters
// and its result. The daemon and its clients share these declarations.
type Method[Params, Result any] string

// None stands for no parameters, or no result.
type None struct{}

// The methods.
const (
	GetStatus     Method[None, Status]                = "status"
	Shutdown      Method[None, None]                  = "shutdown"
	ReloadConfig  Method[None, Reloaded]              = "config.reload"
	ListSessions  Method[SessionQuery, []SessionInfo] = "sessions.list"
	GetSession    Method[SessionRef, SessionInfo]     = "sessions.get"
	DeleteSession Method[SessionRef, SessionInfo]     = "sessions.delete"
	TidyStore     Method[None, None]                  = "store.tidy"
	GetHistory    Method[HistoryQuery, []Entry]       = "sessions.history"
)

// Status describes a running daemon.
type Status struct {
	Version  string    `json:"version"`
	PID      int       `json:"pid"`
	Started  time.Time `json:"started"`
	Gateway  string    `json:"gateway"`
	Model    ModelRef  `json:"model"`
	Load     Load      `json:"load"`
	Health   []Health  `json:"health"`
	Warnings []string  `json:"warnings"`
}

// Load is how much work the daemon holds.
type Load struct {
	Sessions int `json:"sessions"` // in memory
	Inbox    int `json:"inbox"`    // messages accepted and not yet answered
	Outbox   int `json:"outbox"`   // messages waiting for a channel
	Teams    int `json:"teams"`    // that have not ended
	Members  int `json:"members"`
	Commits  int `json:"commits"` // waiting for the disk
}

// Reloaded is the result of applying the config file.
type Reloaded struct {
	Warnings []string `json:"warnings"`
}

// SessionQuery pages through sessions in the order of their ids.
type SessionQuery struct {
	After SessionID `json:"after,omitzero"`
	Limit int       `json:"limit,omitzero"` // default and most: 10,000
}

// RecentSessions gives RecentPage sessions at a time, the last active first.
const RecentSessions Method[RecentQuery, SessionPage] = "sessions.recent"

// RecentPage is the most sessions in a SessionPage.
const RecentPage = 50

// RecentQuery chooses among the sessions.
type RecentQuery struct {
	Search string `json:"search,omitzero"` // part of the id, in any letter case
	Level  Level  `json:"level,omitzero"`  // or above
	Skip   int    `json:"skip,omitzero"`
}

// SessionPage is some sessions, and how many match in all.
type SessionPage struct {
	Sessions []SessionInfo `json:"sessions"`
	Total    int           `json:"total"`
}

// SessionRef names a session by its id, or by the name of one of the default
// agent's terminal conversations.
type SessionRef struct {
	Session SessionID `json:"session_id"`
}

// HistoryQuery asks for the end of a transcript.
type HistoryQuery struct {
	SessionRef
	Limit int `json:"limit,omitzero"` // default: all
	Skip  int `json:"skip,omitzero"`  // leaves out this many of the newest entries
}

// SessionInfo describes a session.
type SessionInfo struct {
	ID        SessionID  `json:"id"`
	Agent     string     `json:"agent"`
	Channel   string     `json:"channel"`
	Kind      ErrandKind `json:"kind,omitzero"`
	Creator   SessionID  `json:"creator,omitzero"`
	Taint     Level      `json:"taint"`
	Untrusted bool       `json:"untrusted"`
	Clearance Level      `json:"clearance,omitzero"`
	Rises     []Rise     `json:"rises"`
	Entries   int        `json:"entries"`
	Created   time.Time  `json:"created"`
	Updated   time.Time  `json:"updated"`
}

// Greeting is what a client learns as it joins a conversation.
type Greeting struct {
	Model   ModelRef
	Label   Label
	Entries int
	// Busy says that a message of the owner has yet to be answered.
	Busy bool
	// Held are the messages that no client was there to take.
	Held []Outgoing
}
