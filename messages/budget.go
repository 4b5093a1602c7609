package messages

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
