package messages

// Grade is how a check of `tfctl patrol` came out.
type Grade string

// The grades. Only a failure makes the command fail.
const (
	Passed  Grade = "ok"
	Warned  Grade = "warn"
	Flunked Grade = "fail"
)

// Finding is the outcome of one check. All that did not pass have a Fix.
type Finding struct {
	Check  string `json:"check"` // a part as Health names it, or a key of the config
	Grade  Grade  `json:"grade"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitzero"`
}
