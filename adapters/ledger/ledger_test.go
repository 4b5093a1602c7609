package ledger

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

var (
	daily = []messages.Account{{Name: "all", Daily: true}, {Name: "strangers", Limit: 1000, Daily: true}}
	run   = []messages.Account{{Name: "run/1", Limit: 1000}}
)

func ignore(messages.Event) {}

func spend(l *Ledger, accounts []messages.Account, tokens int64) bool {
	if l.Reserve(accounts, tokens) != nil {
		return false
	}
	l.Settle(accounts, tokens, messages.Charge{Agent: "main", Usage: messages.Usage{Input: tokens}})
	return true
}

func TestAThousandCallsAtOnceCannotOvershoot(t *testing.T) {
	l := New(&fakestore.Store{}, ignore)
	var admitted atomic.Int64
	var calls sync.WaitGroup
	for range 1000 {
		calls.Go(func() {
			if l.Reserve(daily, 100) == nil {
				admitted.Add(1)
			}
		})
	}
	if calls.Wait(); admitted.Load() != 10 || l.balances["all"].held != 1000 {
		t.Errorf("%d were admitted, and %d tokens are held", admitted.Load(), l.balances["all"].held)
	}
}

func TestSpendingOutlastsARestartAndEndsWithItsDayOrRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &fakestore.Store{}
		if before := New(store, ignore); !spend(before, daily, 900) || !spend(before, run, 900) {
			t.Fatal("refused within the budget")
		}
		var alerted atomic.Bool
		l := New(store, func(e messages.Event) { alerted.Store(e.(messages.Health).Condition != "") })
		if spend(l, daily, 200) || spend(l, run, 200) || !alerted.Load() {
			t.Fatal("the restart forgot the spending, or nobody was told")
		}
		time.Sleep(time.Until(l.end) - time.Second)
		if spend(l, daily, 200) || l.Reserve(daily, 100) != nil {
			t.Fatal("the day ended early")
		}
		time.Sleep(2 * time.Second)
		if alerted.Load() {
			t.Fatal("the alert outlasted the day")
		}
		l.Settle(daily, 100, messages.Charge{Usage: messages.Usage{Input: 100}})
		if !spend(l, daily, 900) || spend(l, daily, 1) || spend(l, run, 200) {
			t.Fatal("midnight should renew daily budgets only, and charge the call that crossed it")
		}
		if rows, err := l.Usage(t.Context(), messages.UsageQuery{Days: 2}); err != nil || len(rows) != 3 || rows[0].Input != 1800 {
			t.Fatal(rows, err)
		}
		time.Sleep(runLife)
		spend(l, daily, 1)
		if _, stored, _ := messages.Spent.Get(store, "run/1"); stored || l.balances["run/1"] != nil {
			t.Error("the run's account is still kept")
		}
	})
}

type discard struct{ fakestore.Store }

func (*discard) Later(...messages.Write) {}

func BenchmarkCall(b *testing.B) {
	l := New(&discard{}, ignore)
	accounts := []messages.Account{daily[0], {Name: "agent/main", Daily: true}}
	for b.Loop() {
		spend(l, accounts, 100)
	}
}
