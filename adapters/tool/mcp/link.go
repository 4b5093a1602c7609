package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	// connectWait covers a package runner that first downloads the server.
	connectWait     = 2 * time.Minute
	listWait        = 30 * time.Second
	maxListed       = 5000
	maxMessageBytes = 16 << 20
)

var errLost = errors.New("the connection was lost")

// link is one connection to a server.
type link struct {
	ctx     context.Context // ends with the connection
	end     context.CancelCauseFunc
	session *sdk.ClientSession
	child   *child // nil over HTTP
	// doubts asks for the tools to be listed again, which also shows that the server lives.
	doubts chan struct{}
	loans  []loan // only the server's own goroutine touches these
}

// dial connects to a server and lists its tools.
func dial(ctx context.Context, entry config.MCPServer, redact func(string) string) (*link, []*sdk.Tool, error) {
	l := &link{doubts: make(chan struct{}, 1)}
	l.ctx, l.end = context.WithCancelCause(ctx)
	err := l.connect(entry)
	if err == nil {
		var listed []*sdk.Tool
		if listed, err = l.list(entry.Tools, nil); err == nil {
			return l, listed, nil
		}
	}
	l.close()
	if l.child != nil {
		words := l.child.stderr.String()
		if !errors.Is(err, context.Canceled) || words == "" { // its exit cancels the link
			words = err.Error() + "\n" + words
		}
		return nil, nil, fmt.Errorf("it did not start (%s): %s", l.child.cmd.ProcessState, lastWords(words, entry, redact))
	}
	if err = withoutAddress(err); entry.URL != "" && !errors.Is(err, errCredentials) {
		err = errors.New(lastWords(err.Error(), entry, redact))
	}
	return nil, nil, err
}

func (l *link) connect(entry config.MCPServer) (err error) {
	var transport sdk.Transport
	if entry.URL != "" {
		transport = overHTTP(entry)
	} else if l.child, transport, err = startChild(entry, l.end); err != nil {
		return err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "triggerfish", Version: messages.Version}, &sdk.ClientOptions{
		Capabilities:           &sdk.ClientCapabilities{}, // no roots, sampling or elicitation
		MultiRoundTrip:         &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { l.doubt() },
	})
	ctx, cancel := context.WithTimeout(l.ctx, connectWait)
	defer cancel()
	if l.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	go func() {
		_ = l.session.Wait() // its error could quote the server
		l.end(errLost)
	}()
	return nil
}

func (l *link) doubt() {
	select {
	case l.doubts <- struct{}{}:
	default:
	}
}

// list gives the chosen tools of every page, in the order of their names.
func (l *link) list(choice config.ToolChoice, ahead []loan) (tools []*sdk.Tool, _ error) {
	ctx, cancel := patience(l.ctx, ahead)
	defer cancel()
	for tool, err := range l.session.Tools(ctx, nil) {
		switch {
		case err != nil:
			return nil, cmp.Or(context.Cause(ctx), err)
		case len(tools) == maxListed:
			return nil, fmt.Errorf("it lists more than %d tools", maxListed)
		case tool.Name != "" && choice.Has(tool.Name):
			tools = append(tools, tool)
		}
	}
	slices.SortStableFunc(tools, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b *sdk.Tool) bool { return a.Name == b.Name }), nil
}

func (l *link) close() {
	l.end(errLost)
	if l.child != nil {
		l.child.stop()
	}
	if l.session != nil {
		_ = l.session.Close()
	}
}

// withoutAddress drops the URL from an error, as some hold a key.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// lastWords is the end of what a failing server said, on one line, without
// secrets or anything else that its entry gave it.
func lastWords(text string, entry config.MCPServer, redact func(string) string) string {
	const shortestSecret, shown = 6, 600
	for _, given := range []map[string]string{entry.Env, entry.Headers} {
		for _, value := range given {
			if len(value) >= shortestSecret {
				text = strings.ReplaceAll(text, value, "(hidden)")
			}
		}
	}
	text = strings.Join(strings.Fields(redact(text)), " ")
	return strings.ToValidUTF8(text[max(0, len(text)-shown):], "")
}
