package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

const (
	maxReply = 8 << 20 // bytes of text, reasoning and arguments together
	maxCalls = 1024
	// linger is how long a finished stream gets to end, so that its connection can be used again.
	linger = 50 * time.Millisecond
)

// draft is a reply that is still arriving.
type draft struct {
	onText   func(string)
	patience time.Duration
	watchdog *time.Timer // ends the call when it fires

	text      strings.Builder
	calls     []*draftCall
	reasoning json.RawMessage
	usage     messages.Usage
	size      int

	finished  bool // the provider said why the model stopped
	truncated bool
	closed    bool // the stream's last event has come
}

type draftCall struct {
	id, name string
	index    int64 // as the stream numbers it
	args     strings.Builder
}

// progress notes that the model produced n bytes. A keep-alive produces none.
func (d *draft) progress(n int) {
	if n > 0 {
		d.size += n
		d.finished = false
		d.watchdog.Reset(d.patience)
	}
}

func (d *draft) write(to *strings.Builder, piece string) {
	d.progress(len(piece))
	to.WriteString(piece)
}

func (d *draft) say(piece string) {
	d.write(&d.text, piece)
	if piece != "" && d.onText != nil {
		d.onText(piece)
	}
}

func (d *draft) startCall(id, name string) *draftCall {
	d.progress(len(id) + len(name))
	call := &draftCall{id: strings.Clone(id), name: strings.Clone(name)}
	d.calls = append(d.calls, call)
	return call
}

// windowFull ends a reply that ran into the end of the context window.
func (d *draft) windowFull() error {
	if d.text.Len() == 0 {
		return failed(messages.Overflow, "the context window is full")
	}
	d.truncated = true
	return nil
}

func (d *draft) checkBounds() error {
	if d.size > maxReply || len(d.calls) > maxCalls {
		return fmt.Errorf("the reply is over the limit of %d MiB or %d tool calls", maxReply>>20, maxCalls)
	}
	return nil
}

func (d *draft) check() error {
	if !d.finished && !d.closed {
		return failed(messages.ServerError, "the stream ended before the reply did")
	}
	return d.checkBounds()
}

// read hands each server-sent event of res to take. From a server that does
// not stream, the whole body is the one event.
func (d *draft) read(res *http.Response, take func(event gjson.Result) error) error {
	defer func() { _ = res.Body.Close() }()
	if strings.HasPrefix(res.Header.Get("Content-Type"), "application/json") {
		body, err := io.ReadAll(io.LimitReader(res.Body, 2*maxReply))
		if err != nil {
			return err
		}
		return d.parse(string(body), take)
	}
	events := ssestream.NewDecoder(res)
	for !d.closed && events.Next() {
		if err := d.parse(string(events.Event().Data), take); err != nil {
			return err
		}
	}
	if d.closed {
		d.watchdog.Reset(linger)
		_, _ = io.Copy(io.Discard, res.Body)
	} else if !d.finished {
		return events.Err()
	}
	return nil
}

func (d *draft) parse(data string, take func(event gjson.Result) error) error {
	switch data = strings.TrimSpace(data); {
	case data == "":
		return nil
	case data == "[DONE]":
		d.closed = true
		return nil
	case !isJSON(data):
		return failed(messages.ServerError, "the provider sent something that is not JSON")
	}
	return cmp.Or(take(gjson.Parse(data)), d.checkBounds())
}

func (d *draft) result(model messages.ModelRef) messages.ModelReply {
	reply := messages.ModelReply{Text: d.text.String(), Usage: d.usage, Truncated: d.truncated}
	for _, call := range d.calls {
		if d.truncated && !isObject(call.args.String()) {
			continue
		}
		if call.id == "" || slices.ContainsFunc(reply.Calls, func(c messages.ToolCall) bool { return c.ID == call.id }) {
			call.id = "call_" + rand.Text()
		}
		reply.Calls = append(reply.Calls, messages.ToolCall{ID: call.id, Name: call.name, Args: cmp.Or(call.args.String(), "{}")})
	}
	if d.reasoning != nil {
		reply.Reasoning = &messages.Reasoning{Model: model, State: d.reasoning}
	}
	return reply
}
