package slack

import (
	"context"
	"slices"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"

	"triggerfish/messages"
)

const (
	answerWithin = 15 * time.Second
	pingEvery    = 15 * time.Second
	// overlap is how long a socket that Slack will close is still read.
	overlap          = 15 * time.Second
	maxEnvelopeBytes = 4 << 20
	maxWaiting       = 256 // envelopes; past that, the socket is not read
)

// listener is one call of Listen. It reads the socket itself, because the
// library's client reconnects out of sight of the channel's health.
type listener struct {
	*Bot
	port    messages.Port
	self    string // the bot's user id
	name    string
	tasks   *errgroup.Group
	waiting chan envelope
}

type envelope struct {
	socketmode.Request
	socket *websocket.Conn
}

// Listen takes envelopes until the connection fails. A socket that Slack
// recycles is replaced without a gap.
func (b *Bot) Listen(ctx context.Context, port messages.Port) error {
	limited, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	self, err := b.api.AuthTestContext(limited)
	if err != nil {
		return explain(err, "botToken")
	}
	tasks, ctx := errgroup.WithContext(ctx)
	l := &listener{Bot: b, port: port, self: self.UserID, name: "@" + self.User, tasks: tasks, waiting: make(chan envelope, maxWaiting)}
	tasks.Go(func() error { return l.serve(ctx) })
	tasks.Go(func() error { return l.takeAll(ctx) })
	return tasks.Wait()
}

func (l *listener) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	_, address, err := l.api.StartSocketModeContext(ctx)
	if err != nil {
		return nil, explain(err, "appToken")
	}
	socket, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		return nil, explain(err, "appToken")
	}
	socket.SetReadLimit(maxEnvelopeBytes)
	return socket, nil
}

// serve opens a socket and reads it to its end.
func (l *listener) serve(ctx context.Context) error {
	socket, err := l.dial(ctx)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // nothing is left to do about it
	open, hangUp := context.WithCancel(ctx)
	defer hangUp()
	l.tasks.Go(func() error { pingUntilSilent(open, socket); hangUp(); return nil })
	for replaced := false; ; {
		var request socketmode.Request
		switch lost := wsjson.Read(open, socket, &request) != nil; {
		case lost && replaced:
			return nil
		case lost:
			return &messages.ChannelError{Cause: "the connection to Slack was lost"}
		case request.Type == socketmode.RequestTypeHello:
			l.port.Connected(l.name)
		case request.EnvelopeID != "":
			select {
			case l.waiting <- envelope{request, socket}:
			case <-open.Done():
			}
		case request.Reason == "link_disabled":
			return &messages.ChannelError{Mishap: messages.Misconfigured, Cause: "Socket Mode is off for this Slack app", Advice: "Switch it on at api.slack.com/apps."}
		case !replaced && (request.Reason == "warning" || request.Reason == "refresh_requested"):
			replaced = true
			time.AfterFunc(overlap, hangUp)
			l.tasks.Go(func() error { return l.serve(ctx) })
		}
	}
}

func pingUntilSilent(ctx context.Context, socket *websocket.Conn) {
	for err := error(nil); err == nil; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingEvery):
		}
		limited, cancel := context.WithTimeout(ctx, answerWithin)
		err = socket.Ping(limited)
		cancel()
	}
}

// takeAll works apart from the reader, so that a download leaves pings answered.
func (l *listener) takeAll(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case first := <-l.waiting:
			batch := []envelope{first}
			for range len(l.waiting) {
				batch = append(batch, <-l.waiting)
			}
			if err := l.take(ctx, batch); err != nil {
				return err
			}
		}
	}
}

func (l *listener) take(ctx context.Context, batch []envelope) error {
	var arrivals []messages.Arrival
	for _, e := range batch {
		arrival, ok := l.arrival(e.Request)
		if ok && !slices.ContainsFunc(arrivals, func(a messages.Arrival) bool { return a.ID == arrival.ID }) {
			arrivals = append(arrivals, arrival)
		}
	}
	if err := l.port.Take(ctx, arrivals...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	for _, e := range batch {
		_ = wsjson.Write(ctx, e.socket, socketmode.Response{EnvelopeID: e.EnvelopeID}) // else it comes again, and is recognised
	}
	return nil
}
