// Package backup saves a data directory as one file, and puts it back.
//
// The file is a gzipped tar: a manifest, the files with each folder before its
// content, the store's dump in parts, and the SHA-256 of all that came before.
package backup

import (
	"io"
	"time"
)

const (
	format = 1
	// signature is the name in the gzip header, at signatureAt.
	signature   = "triggerfish-backup.tar"
	signatureAt = 10

	manifestName = "manifest.json"
	partPrefix   = "store/"
	sumName      = "sha256"
	storeFolder  = "data/store"

	partBytes = 1 << 20
	maxDepth  = 200
	maxNotes  = 20
)

// held is what a backup holds beside the store. The secrets come before their
// key, which is made first.
var held = []string{
	"triggerfish.yaml", "SPINE.md", "SPINE.public.md", "TRIGGER.md", "secrets.json", "secrets.key", "data/audit.key",
	"agents", "skills", "workspaces",
}

// Manifest says what made a backup, and when.
type Manifest struct {
	Format      int       `json:"format"`
	StoreFormat int       `json:"store_format"`
	Version     string    `json:"version"`
	Made        time.Time `json:"made"`
}

// Is recognises a backup under any name, even one that is half written.
func Is(file io.ReaderAt) bool {
	var start [signatureAt + len(signature)]byte
	_, err := file.ReadAt(start[:], 0)
	return err == nil && string(start[:2]) == "\x1f\x8b" && string(start[signatureAt:]) == signature
}
