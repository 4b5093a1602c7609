// Package ledger counts tokens: what each budget has spent and set aside, and
// what each agent used of each model by day.
package ledger

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"triggerfish/messages"
)

const (
	day = 24 * time.Hour
	// runLife is how long an account that is not daily outlasts its last call.
	runLife = 30 * day
	// idleAfter is how long such an account stays in memory. Its count is on disk long before.
	idleAfter = time.Minute
)

// Store is where the counts are kept.
type Store interface {
	messages.Reader
	Later(writes ...messages.Write)
	Save(ctx context.Context, writes ...messages.Write) error
}

// Ledger is safe for concurrent use. A restart loses only the calls under way.
type Ledger struct {
	store   Store
	publish func(messages.Event)

	mu         sync.Mutex
	start, end time.Time // of the day in memory
	today      string
	swept      time.Time
	usage      map[string]*messages.DayUsage // today's, by key
	balances   map[string]*balance           // by account
	alerts     map[string]*time.Timer        // by account; each ends its alert at midnight
}

type balance struct {
	spent, held int64
	lasting     bool // not daily
	used        time.Time
}

// New makes a ledger, which reads nothing until it is used.
func New(store Store, publish func(messages.Event)) *Ledger {
	return &Ledger{store: store, publish: publish, balances: map[string]*balance{}, alerts: map[string]*time.Timer{}}
}

// Reserve sets tokens aside in all the accounts, or in none. Its refusal is a
// [*messages.BudgetError].
func (l *Ledger) Reserve(accounts []messages.Account, tokens int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if err := l.turnTo(now); err != nil {
		return fmt.Errorf("cannot read today's spending: %w", err)
	}
	for _, account := range accounts {
		b, err := l.open(account)
		if err != nil {
			return fmt.Errorf("cannot read a budget: %w", err)
		}
		if b.used = now; account.Limit > 0 && b.spent+b.held+tokens > account.Limit {
			refusal := &messages.BudgetError{Account: account, Spent: b.spent, Needed: tokens}
			if !refusal.Busy() {
				l.alert(account, b.spent)
			}
			return refusal
		}
	}
	for _, account := range accounts {
		l.balances[account.Name].held += tokens
	}
	return nil
}

// Settle gives back what was reserved, and books what the call cost.
func (l *Ledger) Settle(accounts []messages.Account, held int64, charge messages.Charge) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	_ = l.turnTo(now) // the old day is charged, and the next Reserve reports why
	for _, account := range accounts {
		l.balances[account.Name].held -= held
	}
	tokens := charge.Input + charge.Output
	if tokens == 0 {
		return
	}
	key, row := l.book(charge)
	var writes []messages.Write
	for _, account := range accounts {
		b := l.balances[account.Name]
		b.spent, b.used = b.spent+tokens, now
		if account.Daily {
			row.Accounts[account.Name] += tokens
		} else {
			writes = append(writes, messages.Spent.Put(account.Name, b.spent).For(runLife))
		}
		if account.Limit > 0 && b.spent >= account.Limit {
			l.alert(account, b.spent)
		}
	}
	l.store.Later(append(writes, messages.Usages.Put(key, *row).For(messages.UsageDays*day))...)
}

func (l *Ledger) book(charge messages.Charge) (key string, row *messages.DayUsage) {
	model := charge.Model.String()
	key = l.today + "/" + charge.Agent + "/" + model
	if row = l.usage[key]; row == nil {
		row = &messages.DayUsage{Day: l.today, Agent: charge.Agent, Model: model, Accounts: map[string]int64{}}
		l.usage[key] = row
	}
	row.Calls++
	row.Input += charge.Input
	row.Output += charge.Output
	row.Cached += charge.Cached
	if charge.Estimated {
		row.Estimated++
	}
	return key, row
}

// open finds an account's balance. A daily one is the sum of today's usage, so
// that a call costs one write however many budgets it draws on.
func (l *Ledger) open(account messages.Account) (b *balance, err error) {
	if b = l.balances[account.Name]; b != nil {
		return b, nil
	}
	if b = (&balance{lasting: !account.Daily}); account.Daily {
		b.spent = l.spentToday(account.Name)
	} else if b.spent, _, err = messages.Spent.Get(l.store, account.Name); err != nil {
		return nil, err
	}
	l.balances[account.Name] = b
	return b, nil
}

func (l *Ledger) spentToday(account string) (tokens int64) {
	for _, row := range l.usage {
		tokens += row.Accounts[account]
	}
	return tokens
}

// turnTo brings now's local day into memory, and lets idle accounts go.
func (l *Ledger) turnTo(now time.Time) error {
	if now.Sub(l.swept) > idleAfter {
		l.swept = now
		maps.DeleteFunc(l.balances, func(_ string, b *balance) bool { return b.lasting && b.held == 0 && now.Sub(b.used) > idleAfter })
	}
	if !now.Before(l.start) && now.Before(l.end) {
		return nil
	}
	today, usage := now.Format(time.DateOnly), map[string]*messages.DayUsage{}
	err := messages.Usages.Scan(l.store, messages.Range{Prefix: today}, func(key string, row messages.DayUsage) bool {
		usage[key] = &row
		return true
	})
	if err != nil {
		return err
	}
	year, month, date := now.Date()
	l.start, l.end = time.Date(year, month, date, 0, 0, 0, 0, time.Local), time.Date(year, month, date+1, 0, 0, 0, 0, time.Local)
	for l.end.Day() == date { // where summer time skips midnight
		l.end = l.end.Add(30 * time.Minute)
	}
	l.today, l.usage = today, usage
	l.dropAlerts()
	for name, b := range l.balances {
		if !b.lasting {
			b.spent = l.spentToday(name)
		}
	}
	return nil
}

// alert tells the owner, once, that a daily budget is spent.
func (l *Ledger) alert(account messages.Account, spent int64) {
	if !account.Daily || l.alerts[account.Name] != nil {
		return
	}
	l.alerts[account.Name] = time.AfterFunc(time.Until(l.end), l.DropAlerts)
	l.publish(messages.Health{
		Name: "budget/" + account.Name, Condition: messages.Degraded,
		Cause:  fmt.Sprintf("%d of today's %d tokens are spent, and calls that do not fit are refused", spent, account.Limit),
		Advice: fmt.Sprintf("It starts afresh at midnight. To allow more, raise %s.", account.Setting),
	})
}

// DropAlerts is for when the limits may have changed. The next refusal alerts again.
func (l *Ledger) DropAlerts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dropAlerts()
}

func (l *Ledger) dropAlerts() {
	for name, timer := range l.alerts {
		timer.Stop()
		l.publish(messages.Health{Name: "budget/" + name})
	}
	clear(l.alerts)
}

// Usage answers [messages.GetUsage].
func (l *Ledger) Usage(ctx context.Context, query messages.UsageQuery) ([]messages.DayUsage, error) {
	if query.Days < 1 || query.Days > messages.UsageDays {
		return nil, fmt.Errorf("cannot show %d days of usage: ask for 1 to %d", query.Days, messages.UsageDays)
	}
	if err := l.store.Save(ctx); err != nil {
		return nil, err
	}
	rows, since := []messages.DayUsage{}, time.Now().AddDate(0, 0, 1-query.Days).Format(time.DateOnly)
	err := messages.Usages.Scan(l.store, messages.Range{From: since}, func(_ string, row messages.DayUsage) bool {
		rows = append(rows, row)
		return true
	})
	return rows, err
}
