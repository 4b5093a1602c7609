package messages

import (
	"fmt"
	"time"
)

// StoreFormat is the version of the tables below. A change that an existing
// store would not satisfy needs a new version and a migration.
const StoreFormat = 1

// Everything that the store holds, each with the form of its key.
const (
	Meta           Table[int]       = "meta/"      // "format"
	Sessions       Table[Session]   = "session/"   // id
	Entries        Table[Entry]     = "entry/"     // conversation/number
	Summaries      Table[Entry]     = "summary/"   // conversation/id/covers
	Canvases       Table[Canvas]    = "canvas/"    // conversation/number of the entry that drew it
	Erasing        Table[time.Time] = "erasing/"   // a deleted session that may have left entries, and up to when its unseen messages go
	Approvals      Table[Approval]  = "approval/"  // id
	Inbox          Table[Inbound]   = "inbox/"     // session/seq
	Outbox         Table[Outgoing]  = "outbox/"    // channel/session/seq
	UntrustedFiles Table[bool]      = "untrusted/" // absolute path
	Places         Table[[]string]  = "places/"    // one record: where the data directory and the home folder last were
	Exposed        Table[[]string]  = "exposed/"   // one record: the paths that untrusted commands are writing

	Reports    Table[Report] = "report/"    // session/seq
	Teams      Table[Team]   = "team/"      // id
	EndedTeams Table[Team]   = "endedteam/" // id

	Jobs          Table[Job]          = "job/"      // id
	TriggerStates Table[TriggerState] = "trigger/"  // name
	Runs          Table[Run]          = "run/"      // trigger/seq
	Deliveries    Table[Delivery]     = "delivery/" // trigger/seq

	Seen      Table[bool]     = "seen/"     // channel/arrival's id
	Sending   Table[Progress] = "sending/"  // as in Outbox
	Sent      Table[Quote]    = "sent/"     // channel/chat/platform's id
	Bookmarks Table[string]   = "bookmark/" // channel/name
	Pairings  Table[Pairing]  = "pairing/"  // channel/person

	Usages   Table[DayUsage] = "usage/" // day/agent/model
	Spent    Table[int64]    = "spent/" // an account that is not daily
	AuditLog string          = "audit/" // number; two MACs, then an AuditRecord

	Memories      Table[StoredMemory] = "memory/"       // audience/level/folded key
	MemorySlots   Table[string]       = "memory-slot/"  // audience/level/slot
	MemoryTallies Table[MemoryTally]  = "memory-tally/" // audience/level/
	MemoryIndex                       = "memory-index/" // audience/level/part; packed postings, not JSON
)

// Ordinal spells a number so that keys sort by it.
func Ordinal(n uint64) string { return fmt.Sprintf("%016x", n) }

// Key is the message's key in Inbox.
func (in *Inbound) Key() string { return string(in.Session) + "/" + Ordinal(in.Seq) }

// Key is the message's key in Outbox.
func (out *Outgoing) Key() string {
	return out.To.Channel + "/" + string(out.Session) + "/" + Ordinal(out.Seq)
}
