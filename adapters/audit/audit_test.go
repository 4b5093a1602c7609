package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

type rig struct {
	*Log
	t    testing.TB
	disk *fakestore.Store
	file string
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, disk: &fakestore.Store{}, file: filepath.Join(t.TempDir(), "audit.key")}
	r.restart()
	return r
}

// restart is a crash, unless the log was closed.
func (r *rig) restart() {
	if r.Log != nil {
		r.takeHead()
	}
	var err error
	if r.Log, err = Open(r.disk, r.file, func(messages.Event) {}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) decide(times int) {
	for range times {
		r.Observe(messages.Decided{Session: "main:cli:main", Flow: messages.ToolFlow, Name: "read_file", Label: messages.Label{Level: messages.Public}, Verdict: messages.Denied})
	}
}

func (r *rig) get(seq uint64) []byte {
	value, _ := r.disk.Get(keyOf(seq))
	return value
}

func (r *rig) put(seq uint64, value []byte) {
	r.disk.Later(messages.Write{Key: keyOf(seq), Value: value})
}

func (r *rig) want(want string) {
	r.t.Helper()
	found, err := r.Verify(r.t.Context(), messages.None{})
	got := fmt.Sprintf("%d good, %d expired, %d lost %v", found.Records, found.Expired, found.Lost, found.Faults)
	if err != nil || got != want || found.Intact != (len(found.Faults) == 0) {
		r.t.Fatalf("got %s (%v), want %s", got, err, want)
	}
}

func TestDamageIsFound(t *testing.T) {
	for want, damage := range map[string]func(*rig){
		"6 good, 0 expired, 0 lost []":              func(*rig) {},
		"5 good, 0 expired, 0 lost [{2 2 altered}]": func(r *rig) { r.put(2, bytes.Replace(r.get(2), []byte("denied"), []byte("asked"), 1)) },
		"5 good, 0 expired, 0 lost [{5 5 altered}]": func(r *rig) { r.put(5, []byte("x")) },
		"5 good, 0 expired, 0 lost [{1 1 missing}]": func(r *rig) { r.put(1, nil) },
		"5 good, 0 expired, 0 lost [{3 3 missing}]": func(r *rig) { r.put(3, nil) },
		"4 good, 0 expired, 0 lost [{4 5 missing}]": func(r *rig) { r.put(4, nil); r.put(5, nil) },
		"4 good, 0 expired, 0 lost [{2 3 altered}]": func(r *rig) { two := r.get(2); r.put(2, r.get(3)); r.put(3, two) },
		"6 good, 0 expired, 0 lost [{9 9 altered}]": func(r *rig) { r.put(9, r.get(5)) },
		"1 good, 0 expired, 0 lost [{1 5 missing}]": func(r *rig) { r.disk = &fakestore.Store{} },
		"1 good, 0 expired, 0 lost [{1 5 altered}]": func(r *rig) { _ = os.Remove(r.file) },
		"6 good, 0 expired, 0 lost [{4 4 unlinked}]": func(r *rig) {
			r.put(3, newLink(r.signer, r.get(2)[:macSize], messages.AuditRecord{Seq: 3, At: time.Now()}).value)
		},
	} {
		r := newRig(t)
		r.decide(5)
		r.Close()
		damage(r)
		r.restart()
		r.decide(1)
		r.want(want)
	}
}

func TestAFullDiskAndACrashAreNotTampering(t *testing.T) {
	r := newRig(t)
	for _, then := range []func(){r.restart, func() { r.sealNow(false) }} {
		r.disk.Fail(errors.New("full"))
		r.decide(2)
		r.disk.Fail(nil)
		r.decide(2)
		then()
	}
	r.want("4 good, 0 expired, 4 lost []")
	r.put(4, nil)
	r.want("3 good, 0 expired, 4 lost [{4 4 missing}]")
}

func TestRetention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.keep.records = 10
		r.decide(sweepBatch + 110)
		time.Sleep(maxAge - time.Hour)
		if kept, err := r.List(t.Context(), messages.AuditQuery{}); err != nil || len(kept) != 10 {
			t.Fatal(len(kept), err)
		}
		r.restart()
		r.decide(3)
		r.want("13 good, 4100 expired, 0 lost []")
		time.Sleep(2 * time.Hour)
		r.want("3 good, 4110 expired, 0 lost []")
		if page, _ := r.List(t.Context(), messages.AuditQuery{Before: 4113}); len(page) != 2 || page[0].Seq != 4112 {
			t.Fatal(page)
		}
	})
}

type discard struct{ fakestore.Store }

func (*discard) Later(...messages.Write) {}

func BenchmarkObserve(b *testing.B) {
	r := newRig(b)
	r.store = &discard{}
	defer r.Close()
	for b.Loop() {
		r.decide(1)
	}
}

func BenchmarkVerify(b *testing.B) {
	for _, records := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			r := newRig(b)
			r.decide(records)
			r.Close()
			for b.Loop() {
				r.want(fmt.Sprintf("%d good, 0 expired, 0 lost []", records))
			}
		})
	}
}
