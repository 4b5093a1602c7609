package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func FuzzPayloadIsOneLineOfJSON(f *testing.F) {
	f.Add("push", []byte("\uFEFF{\n\"a\": [1e999, \"\\n\"]}"))
	f.Add("a\nb", []byte("payload=%7B%22a%22%3A+1%7D"))
	f.Add("", []byte(strings.Repeat("[", maxDepth+1)+strings.Repeat("]", maxDepth+1)))
	f.Fuzz(func(t *testing.T, event string, body []byte) {
		shown, err := payload(event, body)
		if err != nil {
			return
		}
		rest, named := strings.CutPrefix(string(shown), "X-GitHub-Event (not signed): "+event+"\n")
		if !json.Valid([]byte(rest)) || strings.Contains(rest, "\n") || named && strings.ContainsAny(event, " \n") {
			t.Errorf("a run is shown %q", shown)
		}
	})
}

func FuzzOnlyTheRightSignatureVerifies(f *testing.F) {
	f.Add("sha256=", []byte("{}"))
	f.Fuzz(func(t *testing.T, signature string, body []byte) {
		mac := hmac.New(sha256.New, []byte("key"))
		mac.Write(body)
		right := fmt.Sprintf("sha256=%X", mac.Sum(nil))
		for _, offered := range []string{signature, right, right + signature} {
			if _, ok := Verify("key", offered, body); ok != strings.EqualFold(offered, right) {
				t.Errorf("%q verifies: %v", offered, ok)
			}
		}
	})
}
