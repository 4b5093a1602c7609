package model

import (
	"bytes"
	"encoding/json"
	"net"
	"slices"

	"triggerfish/messages"
)

// body is a request's JSON object under construction. Parts that were encoded
// earlier go in as they are; encoding/json would scan them again each time.
type body struct {
	bytes.Buffer
	encoder *json.Encoder
	before  net.Buffers // what precedes the buffer
}

// newBody starts an object with the fields of head, and leaves it open.
func newBody(req *messages.ModelRequest, head any) *body {
	const framing = 128 // bytes around each entry
	b := new(body)
	b.Grow(textSize(req)*9/8 + framing*(len(req.History)+2))
	b.encoder = json.NewEncoder(&b.Buffer)
	b.encoder.SetEscapeHTML(false)
	b.value(head)
	b.Truncate(b.Len() - len("}"))
	return b
}

func (b *body) value(value any) {
	mustEncode(b.encoder.Encode(value))
	b.Truncate(b.Len() - len("\n"))
}

// item adds a value to the array that is open.
func (b *body) item(value any) {
	if b.Bytes()[b.Len()-1] != '[' {
		b.WriteByte(',')
	}
	b.value(value)
}

// listed is a tool as it follows another in a body.
func listed(tool any) []byte { return append([]byte{','}, encode(tool)...) }

// tools adds listed tools without copying them: they are most of a short request.
func (b *body) tools(listed [][]byte) {
	if len(listed) > 0 {
		b.WriteString(`,"tools":[`)
		b.before = slices.Concat([][]byte{b.Bytes(), listed[0][len(","):]}, listed[1:])
		b.Buffer = *bytes.NewBuffer(b.AvailableBuffer())
		b.WriteByte(']')
	}
}

// The messages come last, so that a request begins with the bytes of the one before.
func (b *body) openMessages() { b.WriteString(`,"messages":[`) }

func (b *body) finish() net.Buffers {
	b.WriteString("]}")
	return append(b.before, b.Bytes())
}

// cacheControl marks the end of a prefix for Anthropic's models to cache.
type cacheControl struct {
	Type string `json:"type,omitzero"`
}

func cacheMark() cacheControl { return cacheControl{Type: "ephemeral"} }

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	mustEncode(err)
	return data
}

// mustEncode panics on what only a mistake in this package's own types can cause.
func mustEncode(err error) {
	if err != nil {
		panic(err)
	}
}
