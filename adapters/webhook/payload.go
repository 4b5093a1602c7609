package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"sync"
)

const maxDepth = 100

// eventName is narrow because the header is not signed: it has no room for a sentence.
var eventName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9_]{1,64}$`) })

// payload is what a run is shown: GitHub's name for the event, if any, and the JSON.
func payload(event string, body []byte) ([]byte, error) {
	var shown bytes.Buffer
	if event != "" && eventName().MatchString(event) {
		fmt.Fprintf(&shown, "X-GitHub-Event (not signed): %s\n", event)
	}
	// Content-Type is not signed, so it has no say in how the body is read.
	if form, isForm := bytes.CutPrefix(body, []byte("payload=")); isForm {
		text, err := url.QueryUnescape(string(form))
		if err != nil {
			return nil, refusal{http.StatusBadRequest, "the form's payload is not URL-encoded: " + err.Error()}
		}
		body = []byte(text)
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if err := json.Compact(&shown, body); err != nil {
		return nil, refusal{http.StatusBadRequest, "the body must be JSON: " + err.Error()}
	}
	if tooDeep(body) {
		return nil, refusal{http.StatusBadRequest, fmt.Sprintf("the JSON is nested more than %d deep: flatten it", maxDepth)}
	}
	return shown.Bytes(), nil
}

func tooDeep(valid []byte) bool {
	if bytes.Count(valid, []byte("{"))+bytes.Count(valid, []byte("[")) <= maxDepth {
		return false
	}
	tokens := json.NewDecoder(bytes.NewReader(valid))
	tokens.UseNumber() // so that no number is too large, and the only error is the end
	for depth := 0; depth <= maxDepth; {
		switch token, err := tokens.Token(); {
		case err != nil:
			return false
		case token == json.Delim('{'), token == json.Delim('['):
			depth++
		case token == json.Delim('}'), token == json.Delim(']'):
			depth--
		}
	}
	return true
}
