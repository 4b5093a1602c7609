package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestAWriteWaitsForABusyServerAndLeavesOnlyWholeLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		theirs, stdin := io.Pipe()
		p := newPipes(stdin, io.NopCloser(nil), func() {})
		for _, method := range []string{"begun", "unsent"} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			if err := p.Write(ctx, &jsonrpc.Request{Method: method}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s gave %v", method, err)
			}
			cancel()
		}
		go func() {
			_ = p.Write(t.Context(), &jsonrpc.Request{Method: "patient"})
			_ = p.Close()
		}()
		time.Sleep(time.Hour)
		if got, _ := io.ReadAll(theirs); string(got) != `{"jsonrpc":"2.0","method":"begun"}`+"\n"+`{"jsonrpc":"2.0","method":"patient"}`+"\n" {
			t.Errorf("the server read %s", got)
		}
	})
}

func TestABatchIsReadAndAnEndlessLineIsNot(t *testing.T) {
	output := `[{"jsonrpc":"2.0","method":"a"},{"jsonrpc":"2.0","method":"b"}]` + "\r\n" + strings.Repeat("x", maxMessageBytes+1)
	p := newPipes(nil, io.NopCloser(strings.NewReader(output)), func() {})
	for _, want := range []error{nil, nil, bufio.ErrTooLong} {
		if _, err := p.Read(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
