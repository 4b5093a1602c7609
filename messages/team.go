package messages

import (
	"strings"
	"time"
)

// TeamPlan is the arguments of team_create.
type TeamPlan struct {
	Name        string       `json:"name" yaml:"name"`
	Task        string       `json:"task" yaml:"task"`
	Members     []MemberPlan `json:"members" yaml:"members"`
	IdleSeconds int          `json:"idle_timeout_seconds,omitzero" yaml:"idle_timeout_seconds"`
	LifeSeconds int          `json:"max_lifetime_seconds,omitzero" yaml:"max_lifetime_seconds"`
	Ceiling     Level        `json:"classification_ceiling,omitzero" yaml:"classification_ceiling"`
}

// MemberPlan is one member of a TeamPlan.
type MemberPlan struct {
	Role        string `json:"role" yaml:"role"`
	Description string `json:"description" yaml:"description"`
	IsLead      bool   `json:"is_lead,omitzero" yaml:"is_lead"`
	Model       string `json:"model,omitzero" yaml:"model"`
	Ceiling     Level  `json:"classification_ceiling,omitzero" yaml:"classification_ceiling"`
	InitialTask string `json:"initial_task,omitzero" yaml:"initial_task"`
}

// TeamState is where a team is in its life.
type TeamState string

// The states of a team.
const (
	TeamRunning   TeamState = "running"
	TeamPaused    TeamState = "paused"
	TeamCompleted TeamState = "completed"
	TeamDisbanded TeamState = "disbanded"
	TeamTimedOut  TeamState = "timed_out"
)

// Ended reports whether the team is over.
func (s TeamState) Ended() bool { return s != TeamRunning && s != TeamPaused }

// MemberState is what a member is doing.
type MemberState string

// The states of a member.
const (
	MemberActive    MemberState = "active"
	MemberIdle      MemberState = "idle"
	MemberCompleted MemberState = "completed"
	MemberFailed    MemberState = "failed"
)

// Team is the stored state of a team.
type Team struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	State    TeamState `json:"state"`
	Agent    string    `json:"agent"`
	Audience Audience  `json:"audience"`
	// Creator is empty for a team that the owner made with tfctl.
	Creator SessionID `json:"creator,omitzero"`
	// Label covers the name, the roles and Result.
	Label   Label    `json:"label"`
	Members []Member `json:"members"` // the leader first
	// Result is the leader's last words, and in the end the team's.
	Result string `json:"result,omitzero"`
	Hops   int    `json:"hops,omitzero"` // of every message from the team
	Turns  int    `json:"turns"`

	IdleAfter time.Duration `json:"idle_after"`
	Created   time.Time     `json:"created"`
	Deadline  time.Time     `json:"deadline"`
	Warned    bool          `json:"warned,omitzero"` // Deadline is the end of the leader's last minute
	PausedAt  time.Time     `json:"paused_at,omitzero"`
}

// Member is a session's place in a team.
type Member struct {
	Role    string    `json:"role"`
	Session SessionID `json:"session"`
	// State is never active: that is read from the member's inbox.
	State    MemberState `json:"state"`
	Cause    string      `json:"cause,omitzero"` // of its last failure, at its own label
	Since    time.Time   `json:"since"`          // it last finished a turn, or was nudged
	Nudged   bool        `json:"nudged,omitzero"`
	Restarts int         `json:"restarts,omitzero"`
	Failures []time.Time `json:"failures,omitzero"` // the recent ones
	RetryAt  time.Time   `json:"retry_at,omitzero"`
}

// MemberID names the session of a team's member.
func MemberID(team, role string) SessionID {
	return SessionID(string(TeamMember) + "." + team + "." + role)
}

// Team is the id of the team that the session is a member of, or "".
func (id SessionID) Team() string { return id.within(TeamMember) }

// within is the middle of an id of the form kind.middle.rest.
func (id SessionID) within(kind ErrandKind) string {
	rest, isKind := strings.CutPrefix(string(id), string(kind)+".")
	if middle, _, _ := strings.Cut(rest, "."); isKind {
		return middle
	}
	return ""
}

// TeamStatus describes a team.
type TeamStatus struct {
	ID        string         `json:"team_id"`
	Name      string         `json:"name"`
	State     TeamState      `json:"status"`
	Taint     Level          `json:"aggregate_taint"`
	Untrusted bool           `json:"untrusted"`
	Members   []MemberStatus `json:"members"`
	Created   time.Time      `json:"created"`
	Deadline  time.Time      `json:"deadline"`
	Result    string         `json:"result,omitzero"` // once it has ended
}

// MemberStatus describes a member.
type MemberStatus struct {
	Role     string      `json:"role"`
	Session  SessionID   `json:"session_id"`
	IsLead   bool        `json:"is_lead"`
	State    MemberState `json:"status"`
	Taint    Level       `json:"current_taint"`
	Restarts int         `json:"restarts"`
	Unread   int         `json:"unread"`
	Doing    string      `json:"doing,omitzero"` // in a few words
	Cause    string      `json:"cause,omitzero"`
}

// TeamOrder names a team, with words for it where the method takes some.
type TeamOrder struct {
	Team string `json:"team_id"`
	Text string `json:"text,omitzero"` // the message, or the reason to disband
	Role string `json:"role,omitzero"` // default: the leader
}

// TeamRequest asks for a team on the owner's behalf.
type TeamRequest struct {
	TeamPlan
	Agent string `json:"agent,omitzero"`
}

// SessionMessage is the owner's words for a session.
type SessionMessage struct {
	SessionRef
	Content string `json:"content"`
}

// The methods for teams.
const (
	CreateTeam  Method[TeamRequest, TeamStatus] = "team.create"
	ListTeams   Method[None, []TeamStatus]      = "team.list"
	GetTeam     Method[TeamOrder, TeamStatus]   = "team.status"
	MessageTeam Method[TeamOrder, TeamStatus]   = "team.message"
	ResumeTeam  Method[TeamOrder, TeamStatus]   = "team.resume"
	DisbandTeam Method[TeamOrder, TeamStatus]   = "team.disband"
	SendSession Method[SessionMessage, None]    = "sessions.send"
)

// TeamChanged says that a team has entered a state, on disk.
type TeamChanged struct {
	Team  string
	State TeamState
}

// MemberRecovered says that a member which had failed is working again.
type MemberRecovered struct {
	Session SessionID
	Took    time.Duration
}

func (TeamChanged) event()     {}
func (MemberRecovered) event() {}
