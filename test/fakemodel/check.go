package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var (
	toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	callID   = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
)

// check applies the rules that all the providers share.
func (r Request) check() error {
	if r.Model == "" || len(r.Messages) == 0 {
		return errors.New("a model and at least one message are required")
	}
	for i, name := range r.Tools {
		if !toolName.MatchString(name) || slices.Contains(r.Tools[:i], name) {
			return fmt.Errorf("tool name %q is invalid or repeated", name)
		}
	}
	seen, open := map[string]bool{}, map[string]bool{}
	for i, message := range r.Messages {
		switch {
		case message.Role == "tool" && !open[message.CallID]:
			return fmt.Errorf("messages.%d: result %q answers no call", i, message.CallID)
		case message.Role == "tool":
			delete(open, message.CallID)
		case len(open) > 0:
			return fmt.Errorf("messages.%d: an earlier call has no result", i)
		case message.Text == "" && len(message.Calls)+len(message.Media) == 0:
			return fmt.Errorf("messages.%d: content must not be empty", i)
		}
		for _, call := range message.Calls {
			if call.ID == "" || seen[call.ID] {
				return fmt.Errorf("messages.%d: call id %q is empty or repeated", i, call.ID)
			}
			if !toolName.MatchString(call.Name) || !isObject(call.Args) {
				return fmt.Errorf("messages.%d: a call needs a valid name and a JSON object of arguments", i)
			}
			seen[call.ID], open[call.ID] = true, true
		}
	}
	if len(open) > 0 {
		return errors.New("the last call has no result")
	}
	return nil
}

func isObject(text string) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal([]byte(text), &fields) == nil && fields != nil
}

// schema is the top of a tool's JSON Schema.
type schema struct {
	Type                string
	AnyOf, OneOf, AllOf json.RawMessage
}

func (s schema) check(tool string) error {
	if s.Type != "object" || s.AnyOf != nil || s.OneOf != nil || s.AllOf != nil {
		return fmt.Errorf("the schema of %s must have type object and no oneOf, anyOf or allOf at the top level", tool)
	}
	return nil
}
