package messages

// WriteBackup has the daemon save a backup on its own machine.
const WriteBackup Method[BackupOrder, Backup] = "backup.write"

// BackupOrder says where a backup goes.
type BackupOrder struct {
	Path    string `json:"path"` // absolute
	Replace bool   `json:"replace,omitzero"`
}

// Backup describes a backup that was written.
type Backup struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	Files int    `json:"files"`
	// Notes name the first things that were not copied as they are.
	Notes     []string `json:"notes,omitempty"`
	MoreNotes int      `json:"more_notes,omitzero"`
}
