package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

// The strictest provider's limits.
const (
	maxCallID   = 40
	maxToolName = 64
)

const pdf = "application/pdf"

// steps yields the history as any provider accepts it, whichever made it: no
// entry is empty, calls are well formed, a user's Text is the whole prompt, and
// Reasoning is the model's own. An entry's form depends on none after it, so
// prefixes stay the same. Each entry is valid until the next is yielded.
func steps(req *messages.ModelRequest, readsPDF bool) iter.Seq2[int, *messages.Entry] {
	return func(yield func(int, *messages.Entry) bool) {
		var step messages.Entry
		var unanswered []messages.ToolCall
		seen := map[string]bool{}
		for i := range req.History {
			switch step = req.History[i]; step.Speaker {
			case messages.FromAssistant:
				if step.Reasoning != nil && step.Reasoning.Model != req.Model {
					step.Reasoning = nil
				}
				if isBlank(step.Text) {
					if step.Text = ""; len(step.Calls) == 0 {
						continue
					}
				}
				step.Calls = portableCalls(&step, i, seen)
				unanswered = step.Calls
			case messages.FromTool:
				if len(unanswered) > 0 {
					step.CallID, step.Tool, unanswered = unanswered[0].ID, unanswered[0].Name, unanswered[1:]
				}
				if isBlank(step.Text) {
					step.Text = "(no output)"
				}
			default:
				step.Text, step.Media = prompt(&step, readsPDF)
			}
			if !yield(i, &step) {
				return
			}
		}
	}
}

// prompt is a user's words and the files that the model can take. It is told of the others.
func prompt(entry *messages.Entry, readsPDF bool) (text string, media []messages.File) {
	for _, file := range entry.Media {
		if isImage(file.MIME) || readsPDF && file.MIME == pdf {
			media = append(media, file)
		} else {
			text += fmt.Sprintf("[The attachment %q (%s) cannot be shown to this model.]\n", file.Name, file.MIME)
		}
	}
	if text += entry.Prompt(); isBlank(text) {
		text = "(no text)"
	}
	return text, media
}

func portableCalls(entry *messages.Entry, position int, seen map[string]bool) []messages.ToolCall {
	calls := make([]messages.ToolCall, len(entry.Calls))
	for i, call := range entry.Calls {
		// A model's own reasoning may refer to the ids that it chose.
		if seen[call.ID] || entry.Reasoning == nil && call.ID != identifier(call.ID, maxCallID) {
			call.ID = fmt.Sprintf("call_tf_%d_%d", position, i)
		}
		seen[call.ID] = true
		call.Name = identifier(call.Name, maxToolName)
		if isBlank(call.Args) {
			call.Args = "{}"
		} else if !isObject(call.Args) {
			call.Args = string(encode(map[string]string{"invalid_json": call.Args}))
		}
		calls[i] = call
	}
	return calls
}

// identifier makes text match [a-zA-Z0-9_-]{1,limit}.
func identifier(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, text)
	return cmp.Or(text[:min(len(text), limit)], "_")
}

// stateOf decodes an entry's reasoning. State in another shape, as after a
// provider's wire was changed, counts as none.
func stateOf[State any](entry *messages.Entry) (state State) {
	if entry.Reasoning != nil {
		var decoded State
		if json.Unmarshal(entry.Reasoning.State, &decoded) == nil {
			return decoded
		}
	}
	return state
}

// textSize is about how many bytes of text a request holds beside its tools.
func textSize(req *messages.ModelRequest) int {
	size := len(req.System)
	for i := range req.History {
		size += len(req.History[i].Text) + len(req.History[i].Clock)
		for _, call := range req.History[i].Calls {
			size += len(call.Args)
		}
	}
	return size
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func isImage(mime string) bool {
	return mime == "image/png" || mime == "image/jpeg" || mime == "image/webp" || mime == "image/gif"
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && utf8.ValidString(text) && isJSON(text)
}

// cachePoints are the positions in a history up to which it is worth caching:
// where the previous request ended, to read, and where this one ends, to write.
type cachePoints struct{ previous, last int }

func cachePointsOf(history []messages.Entry) cachePoints {
	answer := len(history) - 1
	for answer >= 0 && history[answer].Speaker != messages.FromAssistant {
		answer--
	}
	return cachePoints{previous: answer - 1, last: len(history) - 1}
}

func (c cachePoints) has(position int) bool { return position == c.previous || position == c.last }

// resultsGoOn reports whether the entry at position is a tool result that
// another follows. Anthropic and Gemini want a batch's results in one message.
func resultsGoOn(history []messages.Entry, position int) bool {
	return position+1 < len(history) && history[position].Speaker == messages.FromTool && history[position+1].Speaker == messages.FromTool
}

// isJSON uses gjson, which is faster but sets no limit to nesting, only on short text.
func isJSON(text string) bool {
	if len(text) <= 8<<10 {
		return gjson.Valid(text)
	}
	return json.Valid([]byte(text))
}
