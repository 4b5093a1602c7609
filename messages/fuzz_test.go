package messages

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzLevelIsOneOfFourOrNone(f *testing.F) {
	f.Add(" Confidential\n")
	f.Add("UNKNOWN")
	f.Fuzz(func(t *testing.T, name string) {
		level, err := ParseLevel(name)
		if level.Valid() != (err == nil) || level.Valid() && !strings.EqualFold(strings.TrimSpace(name), level.String()) {
			t.Errorf("got %v, %v", level, err)
		}
	})
}

func FuzzToolArgumentsHoldWhatIsRequired(f *testing.F) {
	for _, text := range []string{`{"path":"a","limit":2}`, `{"path":null}`, `{"path":"a"} {}`, " "} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		args, err := decodeArgs[struct {
			Path  json.RawMessage `json:"path"`
			Limit int             `json:"limit"`
		}](text, []string{"path"})
		if err == nil && (args.Path == nil || !json.Valid([]byte(text))) {
			t.Errorf("accepted as %+v", args)
		}
	})
}
