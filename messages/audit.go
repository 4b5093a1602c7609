package messages

import "time"

// The methods of the audit log.
const (
	ListAudit   Method[AuditQuery, []AuditRecord] = "audit.list"
	VerifyAudit Method[None, AuditReport]         = "audit.verify"
)

// AuditPage is the most records that one ListAudit gives.
const AuditPage = 1000

// AuditRecord is a decision with its place in the audit log.
type AuditRecord struct {
	Seq uint64    `json:"seq"`
	At  time.Time `json:"at"`
	Decided
}

// AuditQuery pages through the audit log, newest first.
type AuditQuery struct {
	Session SessionID `json:"session_id,omitzero"` // as in SessionRef
	Verdict Verdict   `json:"verdict,omitzero"`
	Refused bool      `json:"refused,omitzero"`
	Before  uint64    `json:"before,omitzero"` // the Seq of the last page's last record
	Limit   int       `json:"limit,omitzero"`  // default and most: AuditPage
}

// Matches reports whether a decision passes the query's filters.
func (q AuditQuery) Matches(d Decided) bool {
	return (q.Session == "" || d.Session == q.Session) && (q.Verdict == "" || d.Verdict == q.Verdict) && (!q.Refused || d.Verdict.Refuses())
}

// AuditReport is the result of checking the audit log.
type AuditReport struct {
	Intact  bool   `json:"intact"`
	Records uint64 `json:"records"` // that are as they were written
	Expired uint64 `json:"expired"`
	Lost    uint64 `json:"lost"` // that the daemon could not write
	// Faults holds the first hundred.
	Faults []AuditFault `json:"faults"`
}

// AuditFault is a run of records that are not as they were written.
type AuditFault struct {
	First  uint64 `json:"first"`
	Last   uint64 `json:"last"`
	Damage Damage `json:"damage"`
}

// Damage is what has happened to a record.
type Damage string

// The kinds of damage.
const (
	RecordMissing  Damage = "missing"
	RecordAltered  Damage = "altered"  // also: moved, forged, or made with another key
	RecordUnlinked Damage = "unlinked" // genuine, but from another copy of the log
)
