package messages

import (
	"context"
	"io"
	"time"
)

// Port is how a platform's adapter reaches its channel actor. Its methods are
// safe for concurrent use.
type Port interface {
	// Connected says that the platform accepted the credentials, and that
	// messages can arrive. as is the account's name there.
	Connected(as string)
	// Take returns nil once every arrival is on disk or has been turned away
	// for good. Only then may the platform be told that they arrived. One that
	// comes again is recognised by its ID.
	Take(ctx context.Context, arrivals ...Arrival) error
	// Bounced says that a message, by the id that Send returned, was not
	// delivered after all. It returns nil once that is on disk.
	Bounced(ctx context.Context, chat, id string, failure *ChannelError) error
	// Bookmark is what SetBookmark last stored, or "".
	Bookmark(name string) (string, error)
	// SetBookmark remembers how far the adapter has read. A crash may lose the
	// last one.
	SetBookmark(name, value string)
	// History is the end of what was said in a direct chat, oldest first.
	History(person string, limit int) ([]Entry, error)
}

// Arrival is a message as a platform delivered it. An adapter leaves out its
// own messages, other bots' and automatic replies.
type Arrival struct {
	ID string // no other message on this channel has it
	// Chat is the group's id or, in a direct chat, the other party's.
	Chat   string
	Thread string
	Group  bool
	// Sender is the author's id if the transport authenticated it, else "".
	Sender     string
	SenderName string
	// Mentioned says that a group message names the bot, or replies to it.
	Mentioned bool

	// Text is the sender's own words, without the mention of the bot. A slash
	// command is spelled as in the terminal, such as "/new".
	Text string
	// Quoted is what they forwarded or quoted of other people's words. It never
	// holds a quote of the bot's own message: InReplyTo names that.
	Quoted string
	// InReplyTo is the id, as Send returned it, of the message that this answers.
	InReplyTo   string
	Attachments []Attachment
	// Unreadable names content that no model can be given, such as "a voice note".
	Unreadable string
	// Route is the adapter's own note, which comes back with the reply.
	Route string
}

// Attachment is a file that is fetched only if its message is let in.
type Attachment struct {
	Name      string
	Size      int64 // as the platform states it, or zero
	Forwarded bool  // it comes from somebody else's message
	Open      func(ctx context.Context) (io.ReadCloser, error)
}

// Post is one message on a platform.
type Post struct {
	To Audience
	// Route is that of the Arrival that this answers, if there is one.
	Route string
	// Key stays the same when a post is tried again, for a platform that can
	// recognise a repeat.
	Key string
	// Text is Markdown, within the platform's limit.
	Text string
	// Unfinished marks a draft, which a later edit will replace.
	Unfinished bool
	// Plain asks for Text as it stands, because the platform refused its markup.
	Plain bool
	File  *File // a post with a file has no text
	// Approval, if set, asks for two buttons where the platform has them. A press
	// arrives as the presser's message "/approve ID" or "/deny ID".
	Approval string
}

// Button is something to press. Says is the message that a press stands for.
type Button struct{ Label, Says string }

// Buttons are those that go under the post, if any.
func (p Post) Buttons() []Button {
	if p.Approval == "" {
		return nil
	}
	return []Button{{"Approve", "/approve " + p.Approval}, {"Deny", "/deny " + p.Approval}}
}

// Traits are the facts about a platform that the channel actor works by.
type Traits struct {
	// Fits reports whether Markdown fits in one message, both rendered and
	// plain. It is nil where there is no limit.
	Fits func(markdown string) bool
	// The paces at which to send and edit: in all, to one person, to one group.
	Overall, Direct, Group Pace
	// TypingLasts is how long the platform shows that the bot is typing.
	TypingLasts time.Duration
}

// Pace allows a burst, and then one each interval. The zero Pace has no limit.
type Pace struct {
	Every time.Duration
	Burst int
}

// Mishap is the kind of a failure on a platform.
type Mishap uint8

// Any other error from an adapter counts as Unreachable.
const (
	Unreachable   Mishap = iota // try again, with back-off
	Throttled                   // try again after RetryAfter
	BadMarkup                   // try again as plain text
	Undeliverable               // this post will never be taken
	Misconfigured               // the owner must act: a rejected token, a taken port
)

// ChannelError is a failure on a platform. It holds no secret and no words of
// a message, since it is logged and shown by `tfctl status`.
type ChannelError struct {
	Mishap     Mishap
	Cause      string
	Advice     string
	RetryAfter time.Duration
}

func (e *ChannelError) Error() string { return e.Cause }

// Pairing is a stranger's request to be known.
type Pairing struct {
	Code    string    `json:"code"`
	Channel string    `json:"channel"`
	Person  string    `json:"person"`
	Name    string    `json:"name"`
	Expires time.Time `json:"expires"`
}

// Acquaintance is a person whom a channel knows, or who is asking to be known.
type Acquaintance struct {
	Channel string    `json:"channel"`
	Person  string    `json:"person"`
	Status  string    `json:"status"` // owner, listed or pending
	Level   Level     `json:"level,omitzero"`
	Name    string    `json:"name,omitzero"`
	Code    string    `json:"code,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// PairingApproval lets in whoever was given a code.
type PairingApproval struct {
	Code    string `json:"code"`
	Channel string `json:"channel,omitzero"` // if stated, the code must be from it
	Level   Level  `json:"level,omitzero"`   // default: the channel's pairing_classification
	Owner   bool   `json:"owner,omitzero"`
}

// The methods for pairing. To revoke is to edit the config.
const (
	ListPairs   Method[None, []Acquaintance]          = "pair.list"
	ApprovePair Method[PairingApproval, Acquaintance] = "pair.approve"
)
