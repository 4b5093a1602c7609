package messages

import "fmt"

// Account is a budget that a model call draws on.
type Account struct {
	Name  string // such as "strangers" or "agent/work"
	Limit int64  // in tokens, input and output together
	// Daily starts it afresh each local midnight. Else it lasts as long as its
	// team or run does.
	Daily bool
	// Setting is the config key that raises the limit.
	Setting string
}

// BudgetError refuses a model call that an account has no room for.
type BudgetError struct {
	Account Account
	Spent   int64
	Needed  int64
	// ForOwner adds the figures and the setting, which are nobody else's business.
	ForOwner bool
}

// Busy reports whether the room is there, but set aside for calls under way.
func (e *BudgetError) Busy() bool { return e.Spent+e.Needed <= e.Account.Limit }

func (e *BudgetError) Error() string {
	text := fmt.Sprintf("The token budget %q ", e.Account.Name)
	switch {
	case e.Busy():
		text += "is taken up by other calls just now. Try again in a moment."
	case e.Needed > e.Account.Limit:
		text += "is too small for a conversation this long. Start a clean one with /new."
	case e.Account.Daily:
		text += "is spent for today. It starts afresh at midnight."
	default:
		text += "is spent."
	}
	if e.ForOwner {
		text += fmt.Sprintf(" %d of %d tokens are used, and this call needs about %d. To allow more, raise %s.",
			e.Spent, e.Account.Limit, e.Needed, e.Account.Setting)
	}
	return text
}

// Charge is what one attempt at a model call cost.
type Charge struct {
	Agent string
	Model ModelRef
	Usage
	Estimated bool // the provider did not count all of it
}

// DayUsage is what one agent spent on one model in one local day.
type DayUsage struct {
	Day   string `json:"day"` // 2006-01-02
	Agent string `json:"agent"`
	Model string `json:"model"`
	Calls int64  `json:"calls"`
	Usage
	Estimated int64 `json:"estimated_calls"`
	// Accounts says how many of the tokens each daily budget paid.
	Accounts map[string]int64 `json:"budgets"`
}

// UsageDays is how long usage is kept.
const UsageDays = 400

// UsageQuery asks for the last days, today included.
type UsageQuery struct {
	Days int `json:"days"`
}

// GetUsage lists usage by day, agent and model, oldest first.
const GetUsage Method[UsageQuery, []DayUsage] = "usage"
