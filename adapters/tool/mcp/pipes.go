package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// pipes is a connection over a child's input and output, a message a line.
// The SDK's own ends at a stray line, and cannot give up on a write and go on.
type pipes struct {
	stdin   io.WriteCloser
	writing chan struct{} // full while a line is being written
	stdout  io.Closer
	lines   *bufio.Scanner
	unread  []jsonrpc.Message
	dry     func()
}

// newPipes calls dry when the output ends, before any call learns of it.
func newPipes(stdin io.WriteCloser, stdout io.ReadCloser, dry func()) *pipes {
	return &pipes{stdin: stdin, writing: make(chan struct{}, 1), stdout: stdout, lines: boundedLines(stdout), dry: dry}
}

func boundedLines(from io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxMessageBytes)
	return lines
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (p *pipes) SessionID() string { return "" }

func (p *pipes) Close() error { return errors.Join(p.stdin.Close(), p.stdout.Close()) }

// Read passes over what is no message, as servers print banners and logs there too.
func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	for len(p.unread) == 0 {
		if !p.lines.Scan() {
			p.dry()
			return nil, cmp.Or(p.lines.Err(), io.EOF)
		}
		p.unread = messagesOn(bytes.Clone(p.lines.Bytes()))
	}
	next := p.unread[0]
	p.unread = p.unread[1:]
	return next, nil
}

// messagesOn decodes a line. Older versions of the protocol allow several messages on one.
func messagesOn(line []byte) (found []jsonrpc.Message) {
	if !json.Valid(line) {
		return nil
	}
	var batch []json.RawMessage
	if !bytes.HasPrefix(line, []byte("[")) || json.Unmarshal(line, &batch) != nil {
		batch = []json.RawMessage{line}
	}
	for _, part := range batch {
		if message, err := jsonrpc.DecodeMessage(part); err == nil {
			keepExact(message)
			found = append(found, message)
		}
	}
	return found
}

// Write waits for a busy server as long as ctx lasts. A line once begun is
// finished even after that, as half of one would spoil the next.
func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.stdin.Write(append(line, '\n'))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
