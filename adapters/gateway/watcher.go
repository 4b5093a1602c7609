package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"triggerfish/messages"
)

const (
	// maxQueuedBytes is how far a client may fall behind.
	maxQueuedBytes = 16 << 20
	// frameOverhead is about what a queued frame weighs without its text.
	frameOverhead = 320

	slowReason = "this client reads too slowly: connect again for the replies that it missed"
)

// queued is a frame on its way to a client.
type queued struct {
	frame   messages.Frame
	more    []byte // the text of later chunks, merged into this one
	receipt *receipt
	silent  bool // only the receipt counts
}

// receipt is a reply that is reported once, however many clients get it.
type receipt struct {
	out  messages.Outgoing
	sent atomic.Bool
}

// batch is frames that go out together, and the room to encode them. Only a
// watcher with something to send holds one.
type batch struct {
	frames     []queued
	bytes      int
	json, wire bytes.Buffer
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// clientKind is what a client says of itself.
type clientKind struct {
	canvas     bool // it shows one
	unattended bool // a notification that it is sent has not been seen
}

// watcher is the sending side of a chat socket. It has a goroutine only while
// there is something to write.
type watcher struct {
	socket
	clientKind
	chats Chats

	mu      sync.Mutex
	next    *batch
	writing bool // or not started yet
	// Once reason is set, nothing more is queued and the writer hangs up.
	code   websocket.StatusCode
	reason string
}

// newWatcher returns a watcher that queues frames but writes none before start.
func newWatcher(client socket, chats Chats, kind clientKind) *watcher {
	return &watcher{socket: client, chats: chats, clientKind: kind, writing: true}
}

// start puts the greeting ahead of whatever was queued while it was fetched.
func (w *watcher) start(greeting []queued) {
	w.mu.Lock()
	defer w.mu.Unlock()
	b := w.pending()
	for _, q := range b.frames {
		// A turn that has just ended is among the held messages too.
		if q.receipt != nil {
			greeting = slices.DeleteFunc(greeting, func(held queued) bool {
				return held.receipt != nil && held.receipt.out == q.receipt.out
			})
		}
	}
	b.frames = slices.Insert(b.frames, 0, greeting...)
	go w.write()
}

func (w *watcher) pending() *batch {
	if w.next == nil {
		w.next, _ = batches.Get().(*batch)
	}
	return w.next
}

// push queues a frame without blocking.
func (w *watcher) push(q queued) {
	if w.unattended && q.frame.Type == messages.FrameNotification {
		q.receipt = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reason != "" {
		return
	}
	if b := w.pending(); b.bytes <= maxQueuedBytes {
		b.add(q)
	} else {
		w.next, w.code, w.reason = nil, websocket.StatusTryAgainLater, slowReason
		_ = w.wire.SetWriteDeadline(time.Now().Add(patience))
	}
	w.wake()
}

// finish hangs up once the queued frames are written.
func (w *watcher) finish(code websocket.StatusCode, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reason == "" {
		w.code, w.reason = code, reason
		w.wake()
	}
}

func (w *watcher) wake() {
	if !w.writing {
		w.writing = true
		go w.write()
	}
}

func (w *watcher) write() {
	for {
		w.mu.Lock()
		b, code, reason := w.next, w.code, w.reason
		w.next, w.writing = nil, b != nil || reason != ""
		w.mu.Unlock()
		if b == nil {
			if reason != "" {
				w.hangUp(code, reason)
			}
			return
		}
		if err := w.send(b); err != nil {
			_ = w.wire.Close() // which ends the reader, and with it the watcher
			return
		}
		for i := range b.frames {
			if r := b.frames[i].receipt; r != nil && r.sent.CompareAndSwap(false, true) {
				w.chats.Delivered(r.out)
			}
		}
		clear(b.frames)
		b.frames, b.bytes = b.frames[:0], 0
		batches.Put(b)
	}
}

func (w *watcher) send(b *batch) (err error) {
	encoder := json.NewEncoder(&b.json)
	encoder.SetEscapeHTML(false)
	w.wire.hold(&b.wire)
	for i := 0; i < len(b.frames) && err == nil; i++ {
		q := &b.frames[i]
		if q.silent {
			continue
		}
		q.frame.Text += string(q.more)
		b.json.Reset()
		if err = encoder.Encode(spell(&q.frame)); err == nil {
			err = w.ws.Write(context.Background(), websocket.MessageText, bytes.TrimSpace(b.json.Bytes()))
		}
	}
	return errors.Join(err, w.wire.flush())
}

func (b *batch) add(q queued) {
	f := &q.frame
	b.bytes += len(f.Text) + len(f.Message) + len(f.Args) + len(f.Result)
	if n := len(b.frames); n > 0 && f.Type == messages.FrameChunk {
		if last := &b.frames[n-1]; last.frame.Type == messages.FrameChunk && last.frame.ID == f.ID {
			last.more = append(last.more, f.Text...)
			return
		}
	}
	b.bytes += frameOverhead
	b.frames = append(b.frames, q)
}
