package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triggerfish/messages"
)

const words messages.Table[string] = "word/"

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	check(t, err)
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCommitsLandInOrderAndSurvive(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	var order []int
	for i := range 3000 { // more than one transaction can hold
		s.Commit(t.Context(), []messages.Write{words.Put(messages.Ordinal(uint64(i)), strings.Repeat("x", i*2))}, func(err error) {
			if err == nil {
				order = append(order, i)
			}
		})
	}
	s.Later(words.Delete(messages.Ordinal(0)))
	check(t, s.Close())
	if len(order) != 3000 || !slices.IsSorted(order) {
		t.Fatalf("%d commits landed, sorted: %v", len(order), slices.IsSorted(order))
	}
	check(t, os.WriteFile(filepath.Join(dir, "00099.mem"), nil, 0o600)) // as a crash can leave
	s = open(t, dir)
	defer s.Close()
	all, err := words.List(s, "")
	check(t, err)
	if len(all) != 2999 || len(all[2998]) != 5998 {
		t.Fatalf("%d values came back", len(all))
	}
}

func TestScanRanges(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	for _, key := range []string{"a/1", "b/1", "b/2", "b/3", "c/1"} {
		check(t, s.Save(t.Context(), words.Put(key, key)))
	}
	for keys, want := range map[messages.Range]string{
		{Prefix: "b/"}:                           "[b/1 b/2 b/3]",
		{Prefix: "b/", From: "2"}:                "[b/2 b/3]",
		{Prefix: "b/", Reverse: true}:            "[b/3 b/2 b/1]",
		{Prefix: "b/", From: "2", Reverse: true}: "[b/2 b/1]",
	} {
		var got []string
		check(t, words.Scan(s, keys, func(key, _ string) bool { got = append(got, key); return true }))
		if fmt.Sprint(got) != want {
			t.Errorf("%+v: %v, want %s", keys, got, want)
		}
	}
}

func TestABadOrFencedCommitFailsAloneAndWhole(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	errs := make([]error, 3)
	s.Commit(ended, []messages.Write{words.Put("fenced", "")}, func(err error) { errs[0] = err })
	s.Commit(t.Context(), []messages.Write{words.Put("half", ""), words.Put(strings.Repeat("k", 70_000), "")}, func(err error) { errs[1] = err })
	errs[2] = s.Save(t.Context(), words.Put("good", "good"))
	if all, _ := words.List(s, ""); !errors.Is(errs[0], context.Canceled) || errs[1] == nil || errs[2] != nil || fmt.Sprint(all) != "[good]" {
		t.Fatalf("stored %q, with errors %.200v", all, errs)
	}
}

func TestAFullDiskIsRefusedUntilThereIsRoom(t *testing.T) {
	free := int64(reserve)
	d := &disk{free: func(string) (int64, error) { return free, nil }}
	if err := d.admit(1); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Fatalf("got %v", err)
	}
	free *= 2
	check(t, d.admit(1))
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	check(t, s.Save(t.Context(), messages.Meta.Put("format", messages.StoreFormat+1)))
	check(t, s.Close())
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Fatalf("got %v", err)
	}
}

func BenchmarkSyncedCommits(b *testing.B) {
	s := open(b, b.TempDir())
	defer s.Close()
	b.SetParallelism(32)
	b.RunParallel(func(pb *testing.PB) {
		for i := uint64(0); pb.Next(); i++ {
			check(b, s.Save(b.Context(), words.Put(messages.Ordinal(i), "a short message")))
		}
	})
}

func TestReclaimGivesBackTheRoomOfDeletedValues(t *testing.T) {
	dir := t.TempDir()
	logs := func() int {
		names, err := filepath.Glob(filepath.Join(dir, "*.vlog"))
		check(t, err)
		return len(names)
	}
	s := open(t, dir)
	check(t, s.Save(t.Context(), words.Put("kept", strings.Repeat("k", 1<<20))))
	for range 3 * valueLogBytes >> 22 {
		check(t, s.Save(t.Context(), messages.Write{Key: "large", Value: make([]byte, 1<<22)}))
	}
	check(t, s.Save(t.Context(), messages.Write{Key: "large"}))
	check(t, s.Save(t.Context(), words.Put("small", "x")))
	check(t, s.Close())
	s = open(t, dir)
	defer s.Close()
	before := logs()
	check(t, s.Reclaim(t.Context()))
	if kept, _, err := words.Get(s, "kept"); logs() > before-3 || len(kept) != 1<<20 || err != nil {
		t.Fatalf("%d value logs became %d, and %d bytes were kept: %v", before, logs(), len(kept), err)
	}
}
