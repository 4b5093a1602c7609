package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/messages"
)

// The gateway is spoken here and not by discordgo, whose loop counts an event as
// received before it is stored, hides close codes, and cannot be cancelled.

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHeartbeatAck   = 11

	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent

	helloWithin   = 30 * time.Second
	maxEventBytes = 16 << 20
	maxBacklog    = 1024 // events read and not yet handled
)

var errSessionEnded = &messages.ChannelError{Cause: "Discord ended the session", RetryAfter: time.Second}

// socket is one connection to the gateway.
type socket struct {
	conn    *websocket.Conn
	handled atomic.Int64 // the last event that is safe with us
	unacked atomic.Bool
}

// Listen resumes the last session or starts a new one, and hands over messages.
func (a *Adapter) Listen(ctx context.Context, port messages.Port) error {
	if err := a.recall(port); err != nil {
		return err
	}
	s, interval, err := a.dial(ctx)
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	defer func() { _ = s.conn.CloseNow() }() // a polite close would end the session
	connected, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)

	backlog := make(chan discordgo.Event, maxBacklog)
	s.handled.Store(a.position.Session.Sequence)
	a.greet(connected, s)
	workers.Go(func() { hangUp(s.keepAlive(connected, interval)) })
	workers.Go(func() { hangUp(s.read(connected, backlog)); close(backlog) })
	for event := range backlog { // drained even after a failure: Discord may never send these again
		if err := a.handle(ctx, port, event); err != nil {
			return err
		}
		a.position.Session.Sequence = event.Sequence
		s.handled.Store(event.Sequence)
	}
	if err = context.Cause(connected); errors.Is(err, errSessionEnded) {
		a.position.Session = session{}
	}
	return err
}

// dial connects, and learns how often Discord wants a heartbeat.
func (a *Adapter) dial(ctx context.Context) (*socket, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, helloWithin)
	defer cancel()
	address := a.position.Session.URL
	if address == "" {
		gateway, err := a.rest().GatewayBot(discordgo.WithContext(ctx))
		if err != nil {
			return nil, 0, explain(err)
		}
		address = gateway.URL
	}
	conn, _, err := websocket.Dial(ctx, strings.TrimSuffix(address, "/")+"/?v=10&encoding=json", nil) //nolint:bodyclose // the library closes it
	if err != nil {
		a.position.Session.URL = "" // that host may be gone for good
		return nil, 0, explain(err)
	}
	conn.SetReadLimit(maxEventBytes)
	var hello struct {
		Data struct {
			Interval int64 `json:"heartbeat_interval"`
		} `json:"d"`
	}
	if err := wsjson.Read(ctx, conn, &hello); err != nil || hello.Data.Interval <= 0 {
		_ = conn.CloseNow()
		return nil, 0, closure(err)
	}
	return &socket{conn: conn}, time.Duration(hello.Data.Interval) * time.Millisecond, nil
}

func (a *Adapter) greet(ctx context.Context, s *socket) {
	type resume struct {
		Token    string `json:"token"`
		Session  string `json:"session_id"`
		Sequence int64  `json:"seq"`
	}
	type identify struct {
		Token      string            `json:"token"`
		Intents    discordgo.Intent  `json:"intents"`
		Properties map[string]string `json:"properties"`
	}
	if last := a.position.Session; last.ID != "" {
		write(ctx, s, opResume, resume{a.token, last.ID, last.Sequence})
		return
	}
	write(ctx, s, opIdentify, identify{a.token, intents, map[string]string{"os": runtime.GOOS, "browser": "triggerfish", "device": "triggerfish"}})
}

// write leaves a broken connection for read to report, which gets the close code.
func write[T any](ctx context.Context, s *socket, op int, data T) {
	_ = wsjson.Write(ctx, s.conn, struct {
		Op   int `json:"op"`
		Data T   `json:"d"`
	}{op, data})
}

func (s *socket) heartbeat(ctx context.Context) {
	var last *int64
	if handled := s.handled.Load(); handled > 0 {
		last = &handled
	}
	write(ctx, s, opHeartbeat, last)
}

func (s *socket) keepAlive(ctx context.Context, interval time.Duration) error {
	for wait := rand.N(interval); ; wait = interval {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		if s.unacked.Swap(true) {
			return &messages.ChannelError{Cause: "Discord stopped answering heartbeats"}
		}
		s.heartbeat(ctx)
	}
}

func (s *socket) read(ctx context.Context, backlog chan<- discordgo.Event) error {
	for {
		var event discordgo.Event
		if err := wsjson.Read(ctx, s.conn, &event); err != nil {
			return closure(err)
		}
		switch event.Operation {
		case opHeartbeat:
			s.heartbeat(ctx)
		case opHeartbeatAck:
			s.unacked.Store(false)
		case opReconnect, opInvalidSession:
			if event.Operation == opInvalidSession && string(event.RawData) != "true" {
				return errSessionEnded
			}
			return &messages.ChannelError{Cause: "Discord asked for a new connection"}
		case opDispatch:
			select {
			case backlog <- event:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// closure explains why the gateway's connection ended.
func closure(err error) error {
	switch code := websocket.CloseStatus(err); code {
	case -1:
		return &messages.ChannelError{Cause: "the connection to Discord was lost"}
	case 4003, 4007, 4009: // invalidated, a wrong sequence, timed out
		return errSessionEnded
	case 4004:
		return tokenRejected()
	case 4014:
		return &messages.ChannelError{
			Mishap: messages.Misconfigured, Cause: "Discord does not let the bot read messages",
			Advice: "Switch on Message Content Intent under Bot in the Discord Developer Portal.",
		}
	case 4010, 4011, 4012, 4013: // sharding, the API's version, the intents
		return &messages.ChannelError{
			Mishap: messages.Misconfigured, Cause: fmt.Sprintf("Discord refuses this client (close code %d)", code),
			Advice: "Update Triggerfish, and keep the bot in fewer than 2,500 servers.",
		}
	default:
		return &messages.ChannelError{Cause: fmt.Sprintf("Discord closed the connection (code %d)", code)}
	}
}

func (a *Adapter) handle(ctx context.Context, port messages.Port, event discordgo.Event) error {
	switch event.Type {
	case "READY":
		var ready struct {
			Session string         `json:"session_id"`
			URL     string         `json:"resume_gateway_url"`
			User    discordgo.User `json:"user"`
		}
		if err := json.Unmarshal(event.RawData, &ready); err != nil {
			return explain(err)
		}
		a.position.begin(session{ID: ready.Session, URL: ready.URL, Sequence: event.Sequence, BotID: ready.User.ID, BotName: ready.User.Username})
		fallthrough
	case "RESUMED":
		port.Connected(a.position.Session.BotName)
		return a.catchUp(ctx, port)
	case "INTERACTION_CREATE":
		return a.pressed(ctx, port, event.RawData)
	case "MESSAGE_CREATE":
		var m message
		if err := json.Unmarshal(event.RawData, &m); err != nil {
			return explain(err)
		}
		return a.receive(ctx, port, m)
	}
	return nil
}
