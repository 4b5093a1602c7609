package store

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"triggerfish/messages"
)

// meddler changes the store whenever the dump writes.
type meddler struct {
	bytes.Buffer
	meddle func()
}

func (m *meddler) Write(data []byte) (int, error) {
	m.meddle()
	return m.Buffer.Write(data)
}

func TestADumpIsOneMomentWithExpiryAndClearedMarks(t *testing.T) {
	s, marks := open(t, t.TempDir()), messages.UntrustedFiles
	defer s.Close()
	brief, large := words.Put("brief", ""), strings.Repeat("x", 3<<20)
	brief.TTL = time.Hour
	check(t, s.Save(t.Context(), brief, words.Put("large", large), marks.Put("/long-clean", true)))
	check(t, s.Save(t.Context(), marks.Delete("/long-clean")))
	dump := &meddler{meddle: func() { check(t, s.Save(t.Context(), words.Put("z", "too late"))) }}
	check(t, s.Dump(t.Context(), dump, func() error {
		check(t, s.Save(t.Context(), words.Put("z", "in time"), marks.Put("/copied", true)))
		return s.Save(t.Context(), marks.Delete("/copied"))
	}))
	if err := Load(t.TempDir(), bytes.NewReader(dump.Bytes()[:dump.Len()-1])); err == nil {
		t.Error("a cut dump was loaded")
	}
	dir := t.TempDir()
	check(t, Load(dir, dump))
	loaded := open(t, dir)
	defer loaded.Close()
	if all, _ := words.List(loaded, ""); fmt.Sprint(all) != "[ "+large+" in time]" {
		t.Errorf("loaded %.50q", all)
	}
	_, copied, _ := marks.Get(loaded, "/copied")
	if _, clean, _ := marks.Get(loaded, "/long-clean"); clean || !copied {
		t.Errorf("marked: the clean file %v, the copied one %v", clean, copied)
	}
	check(t, loaded.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get([]byte(brief.Key))
		if err == nil && time.Until(time.Unix(int64(item.ExpiresAt()), 0)).Round(time.Hour) != time.Hour {
			t.Errorf("it expires at %d", item.ExpiresAt())
		}
		return err
	}))
}
