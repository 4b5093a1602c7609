package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"triggerfish/messages"
)

// Chats is the daemon's side of the owner's conversations.
type Chats interface {
	// Open checks the names, of which an empty one means the default, and
	// returns the template for this conversation's messages.
	Open(agent, name string) (messages.Inbound, error)
	// Greet is called once the client is registered for the session's events.
	Greet(id messages.SessionID, unattended bool) (messages.Greeting, error)
	// Deliver returns once the message is on disk, with any other writes.
	Deliver(ctx context.Context, in messages.Inbound, also ...messages.Write) error
	// FillForm makes a message of the answers to a form on the canvas.
	FillForm(in messages.Inbound, form string, values map[string]messages.Cell) (messages.Inbound, error)
	// Answer returns once the owner's word on an approval is on disk.
	Answer(ctx context.Context, answer messages.Answer) (messages.None, error)
	// Delivered is called once a reply has been written to a client.
	Delivered(out messages.Outgoing)
}

const (
	// cancelRef marks the /stop that stands for a cancel frame, which is not a
	// message to the client and so gets no frames of its own.
	cancelRef  = "triggerfish:cancel"
	maxIDBytes = 256
	// onceLasts is how long the id of a message that is sent "once" is remembered.
	onceLasts = 30 * 24 * time.Hour
)

func (s *Server) serveChat(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	template, err := s.chats.Open(query.Get("agent"), query.Get("session"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	kind := clientKind{canvas: query.Has("canvas"), unattended: query.Has("unattended")}
	s.upgrade(w, r, func(client socket) { s.converse(newWatcher(client, s.chats, kind), &template) })
}

// converse takes a client's frames in order until it leaves. The work is done
// in other functions, so that a socket waits on a small stack.
func (s *Server) converse(w *watcher, template *messages.Inbound) {
	defer s.watch(template.Session, w)()
	defer context.AfterFunc(s.closing, func() { w.finish(websocket.StatusGoingAway, stoppingReason) })()
	s.greet(w, template.Session)
	for {
		data, err := w.read()
		if err != nil && !errors.Is(err, errFrameTooBig) {
			return
		}
		s.take(w, template, data, err)
	}
}

func (s *Server) greet(w *watcher, id messages.SessionID) {
	greeting, err := s.chats.Greet(id, w.unattended)
	if err != nil {
		w.start([]queued{{frame: errorFrame(messages.Frame{}, err)}})
		w.finish(websocket.StatusInternalError, "the conversation cannot be opened")
		return
	}
	w.start(greetingFrames(id, greeting))
}

// take delivers a frame that was read, or tells the client why not.
func (s *Server) take(w *watcher, template *messages.Inbound, data []byte, err error) {
	var sent messages.Frame
	if err == nil {
		sent, err = s.deliver(data, *template)
	}
	if err != nil {
		w.push(queued{frame: errorFrame(sent, err)})
	}
}

// deliver hands a client's frame to its session, and returns what it made of it.
func (s *Server) deliver(data []byte, in messages.Inbound) (frame messages.Frame, err error) {
	if err := json.Unmarshal(data, &frame); err != nil {
		return frame, fmt.Errorf(`the frame is malformed (%w): send JSON such as {"type":"message","content":"Hello"}`, err)
	}
	if max(len(frame.ID), len(frame.Nonce)) > maxIDBytes || frame.ID == cancelRef {
		return messages.Frame{}, fmt.Errorf("the frame's id is reserved, or it or the nonce is longer than %d bytes: choose another", maxIDBytes)
	}
	in.Ref = frame.ID
	switch frame.Type {
	case messages.FrameMessage:
		if strings.TrimSpace(frame.Content) == "" && frame.Quoted == "" && len(frame.Files) == 0 {
			return frame, errors.New(`the message is empty: give it some text (in a frame, as "content")`)
		}
		in.Text, in.Quoted = frame.Content, frame.Quoted
		err = in.Attach(frame.Files)
	case messages.FrameForm:
		in, err = s.chats.FillForm(in, frame.Form, frame.Values)
	case messages.FrameCancel:
		in.Text, in.Ref = "/stop", cancelRef
	case messages.FrameClear:
		in.Text = "/new"
	case messages.FrameCompact:
		in.Text = "/compact"
	case messages.FrameConfirmResponse:
		if frame.Nonce == "" || frame.Approved == nil {
			return frame, errors.New(`the answer is incomplete: give the prompt's "nonce", and "approved" as true or false`)
		}
		_, err := s.chats.Answer(s.closed, messages.Answer{ID: frame.Nonce, Approved: *frame.Approved})
		return frame, err
	default:
		return frame, fmt.Errorf("the frame type %.40q is unknown: use message, form, cancel, clear, compact or confirm_prompt_response", frame.Type)
	}
	if err != nil {
		return frame, err
	}
	if frame.Once && in.Ref == frame.ID && frame.ID != "" {
		return frame, s.chats.Deliver(s.closed, in, messages.Seen.Put("chat:"+string(in.Session)+"/"+frame.ID, true).For(onceLasts).Once())
	}
	return frame, s.chats.Deliver(s.closed, in)
}

// HasCanvas reports whether a client of a conversation shows a canvas.
func (s *Server) HasCanvas(id messages.SessionID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.watchers[id], func(w *watcher) bool { return w.canvas })
}

// watch sends a session's events to w until the returned function is called.
func (s *Server) watch(id messages.SessionID, w *watcher) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[id] = append(s.watchers[id], w)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers[id] = slices.DeleteFunc(s.watchers[id], func(other *watcher) bool { return other == w })
		if len(s.watchers[id]) == 0 {
			delete(s.watchers, id)
		}
	}
}

// Observe queues an event for the clients of its session. It never blocks. Of a
// turn that no client began, they are told only the label and the reply.
func (s *Server) Observe(event messages.Event) {
	about, next := translate(event)
	if next.frame.Type == "" || about.From != "" && next.frame.Type != messages.FrameTaintChanged && next.receipt == nil {
		return
	}
	next.frame.ID = about.Ref
	next.silent = about.Ref == cancelRef
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, w := range s.watchers[about.Session] {
		w.push(next)
	}
}
