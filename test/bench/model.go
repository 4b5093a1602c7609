package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Every question and answer carries a serial number, so that an answer counts
// only if it came from the model, for that very question.
const (
	questionPrefix = "ping-"
	answerPrefix   = "pong-"
	serialDigits   = 8
)

const (
	usage      = `"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":12}`
	chunk      = `data: {"id":"c","object":"chat.completion.chunk","model":"mock","choices":`
	completion = `{"id":"c","object":"chat.completion","model":"mock","choices":` +
		`[{"index":0,"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],` + usage + `}`
	callStream = chunk + `[{"index":0,"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"call","type":"function",` +
		`"function":{"name":%q,"arguments":%q}}]},"finish_reason":"tool_calls"}],` + usage + "}\n\ndata: [DONE]\n\n"
	stream = chunk + `[{"index":0,"delta":{"role":"assistant","content":%q}}]}` + "\n\n" +
		chunk + `[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\n" +
		chunk + `[],` + usage + "}\n\ndata: [DONE]\n\n"
)

// model is an OpenAI-compatible server. It shares the cores with the agent, so
// it parses nothing.
type model struct {
	delay        atomic.Int64 // in nanoseconds
	firstRequest atomic.Int64 // in bytes
	script       atomic.Pointer[func(body []byte) string]
}

// toolResult marks a request in which a call has been answered.
var toolResult = []byte(`"role":"tool"`)

// follow lets a script answer first, with say or use. Its "" leaves the usual answer.
func (m *model) follow(script func(body []byte) string) { m.script.Store(&script) }

func say(text string) string { return fmt.Sprintf(stream, text) }

func use(tool, args string) string { return fmt.Sprintf(callStream, tool, args) }

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(r.Body)
	body := buffer.Bytes()
	if script := m.script.Load(); script != nil {
		if reply := (*script)(body); reply != "" {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, reply) // the asker reports a lost answer
			return
		}
	}
	serial := lastSerial(body)
	if err != nil || serial == nil {
		http.Error(w, "the request holds no question", http.StatusBadRequest)
		return
	}
	m.firstRequest.CompareAndSwap(0, int64(len(body)))
	format, contentType := completion, "application/json"
	if bytes.Contains(body, []byte(`"stream":true`)) {
		format, contentType = stream, "text/event-stream"
	}
	time.Sleep(time.Duration(m.delay.Load()))
	w.Header().Set("Content-Type", contentType)
	_, _ = fmt.Fprintf(w, format, answerPrefix+string(serial)) // the asker reports a lost answer
}

// lastSerial searches forwards, which is many times faster than bytes.LastIndex.
func lastSerial(body []byte) (serial []byte) {
	for {
		_, body, _ = bytes.Cut(body, []byte(questionPrefix))
		if len(body) < serialDigits {
			return serial
		}
		serial = body[:serialDigits]
	}
}
