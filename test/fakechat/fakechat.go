// Package fakechat is what the loopback fakes of the chat platforms have in
// common, so that one contract suite can drive them all. Each fake, in a folder
// below this one, follows its platform's API reference, limits and errors.
package fakechat

import (
	"slices"
	"sync"
	"time"
)

// Platform is a fake, seen from the side of the people who chat on it.
type Platform interface {
	// Facts says what the platform can do, and gives ids that are valid on it.
	Facts() Facts
	// Settings are the keys with which a channel reaches this fake, as the
	// inside of a YAML flow mapping: `type: telegram, botToken: "...", ...`.
	// They name no owner and no level.
	Settings() string
	// Say sends a message to the bot. While the bot is away or has not confirmed
	// it, the fake keeps it as the platform would. It does not wait.
	Say(message Incoming)
	// Confirmed counts the messages that the bot has told the platform it has.
	Confirmed() int
	// Repeat delivers the last message again, with the same id.
	Repeat()
	// Drop cuts the bot's connections, as an outage would.
	Drop()
	// Record is what the bot has sent, and the faults that lie ahead for it.
	Record() *Record
}

// Presser is a Platform with buttons.
type Presser interface {
	// Press has a person press a message's button, in their direct chat.
	Press(person string, message Sent, label string)
}

// Facts describe a platform.
type Facts struct {
	Name     string
	OwnerKey string    // such as ownerId
	People   [4]string // the first is for the owner
	Group    string    // empty where there are no groups
	Limit    int       // of a message, in the platform's units; zero for none
	Edits    bool
	Typing   bool
	Files    bool
	Pairs    bool // a stranger gets a code by default
	// Direct says that visitors connect straight to the daemon. All of them are
	// strangers, and there is no service between to fail, nor a token.
	Direct bool
}

// Incoming is a message from a person.
type Incoming struct {
	From    string
	Group   string // empty in a direct chat
	Mention bool   // names the bot, in the platform's own way
	Text    string
	ReplyTo string // the ID of a Sent
	File    *File
	Voice   bool // a voice note
	FromBot bool // from another bot, or an automatic reply
}

// File is an attachment.
type File struct {
	Name string
	Data []byte
}

// Sent is a message from the bot, as it now stands.
type Sent struct {
	ID    string
	To    string // the person or group
	Text  string // as a reader sees it: markup parsed away, escapes undone
	Edits int
	File  *File
	// Buttons gives the data behind each button, by its label.
	Buttons map[string]string
	// Pings says that it would notify everyone, and Previews that the platform
	// would fetch its links.
	Pings, Previews bool
}

// Fault is how a fake answers a send that it does not take.
type Fault uint8

// The faults, each in the platform's own words.
const (
	NoFault  Fault = iota
	Outage         // a server error
	Throttle       // a rate limit, with RetryAfter where the platform gives one
	Blocked        // the recipient cannot be reached, for good
)

// RetryAfter is the wait that goes with Throttle.
const RetryAfter = time.Second

// Record is safe for concurrent use. Its zero value is ready.
type Record struct {
	mu      sync.Mutex
	sent    []Sent
	faults  []Fault
	typing  int
	revoked bool
}

func locked[T any](r *Record, do func() T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return do()
}

// Sent lists the bot's messages, oldest first.
func (r *Record) Sent() []Sent { return locked(r, func() []Sent { return slices.Clone(r.sent) }) }

// Add is for the fake: it records a message, or replaces the one with its ID.
func (r *Record) Add(message Sent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.sent, func(s Sent) bool { return s.ID == message.ID }); i >= 0 {
		message.Edits = r.sent[i].Edits + 1
		r.sent[i] = message
		return
	}
	r.sent = append(r.sent, message)
}

// RemoveButtons is for the fake: it takes them off a message to that recipient.
func (r *Record) RemoveButtons(id, to string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.sent, func(s Sent) bool { return s.ID == id && s.To == to }); i >= 0 {
		r.sent[i].Buttons = nil
	}
}

// Remove is for the fake: it forgets a message that the bot deleted.
func (r *Record) Remove(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = slices.DeleteFunc(r.sent, func(s Sent) bool { return s.ID == id })
}

// FailNext has the next sends fail, one for each fault.
func (r *Record) FailNext(faults ...Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, faults...)
}

// NextFault is for the fake: it takes the fault of the send at hand.
func (r *Record) NextFault() Fault {
	return locked(r, func() (fault Fault) {
		if len(r.faults) > 0 {
			fault, r.faults = r.faults[0], r.faults[1:]
		}
		return fault
	})
}

// Typed is for the fake: it counts a typing indicator.
func (r *Record) Typed() { locked(r, func() int { r.typing++; return r.typing }) }

// Typing counts the typing indicators so far.
func (r *Record) Typing() int { return locked(r, func() int { return r.typing }) }

// Revoke has the fake reject the bot's credentials from now on.
func (r *Record) Revoke() { locked(r, func() bool { r.revoked = true; return true }) }

// Revoked is for the fake.
func (r *Record) Revoked() bool { return locked(r, func() bool { return r.revoked }) }
