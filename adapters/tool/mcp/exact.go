package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// keepExact turns a result's structuredContent into a string that holds its
// JSON. The SDK would round its numbers to float64, and offers no raw result.
func keepExact(message jsonrpc.Message) (changed bool) {
	const key = "structuredContent"
	var result map[string]json.RawMessage
	response, ok := message.(*jsonrpc.Response)
	if !ok || json.Unmarshal(response.Result, &result) != nil || result[key] == nil || string(result[key]) == "null" {
		return false
	}
	result[key], _ = json.Marshal(string(result[key])) // neither can fail: both came as JSON
	response.Result, _ = json.Marshal(result)
	return true
}

// exactly applies keepExact to an encoded message, and leaves faults for the SDK to report.
func exactly(data []byte) []byte {
	if message, err := jsonrpc.DecodeMessage(data); err == nil && keepExact(message) {
		if encoded, err := jsonrpc.EncodeMessage(message); err == nil {
			return encoded
		}
	}
	return data
}

// pieces is a body that is made piece by piece, as it is read.
type pieces struct {
	io.Closer
	next   func() ([]byte, error)
	unread []byte
	err    error
}

func (p *pieces) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		if p.err != nil {
			return 0, p.err
		}
		p.unread, p.err = p.next()
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// exactBody applies keepExact to a body of one message.
func exactBody(body io.ReadCloser) io.ReadCloser {
	return &pieces{Closer: body, next: func() ([]byte, error) {
		data, err := io.ReadAll(body)
		return exactly(data), cmp.Or(err, io.EOF)
	}}
}

// exactEvents applies keepExact to each event of a stream, and bounds each.
func exactEvents(body io.ReadCloser) io.ReadCloser {
	lines := boundedLines(body)
	return &pieces{Closer: body, next: func() ([]byte, error) { return nextEvent(lines) }}
}

func nextEvent(lines *bufio.Scanner) (event []byte, end error) {
	var data []byte
	for {
		if !lines.Scan() {
			if err := lines.Err(); err != nil {
				return nil, err
			}
			end = io.EOF
			break
		}
		line := lines.Bytes()
		if len(line) == 0 {
			break
		}
		if len(event)+len(data)+len(line) > maxMessageBytes {
			return nil, bufio.ErrTooLong
		}
		if part, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, part...) // JSON needs no line breaks
		} else {
			event = append(append(event, line...), '\n')
		}
	}
	if data != nil {
		event = append(append(append(event, "data:"...), exactly(data)...), '\n')
	}
	return append(event, '\n'), end
}
