package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"triggerfish/messages"
)

const (
	maxSockets = 50_000
	// maxFrameBytes has room for the largest message with every byte escaped, and its files in base64.
	maxFrameBytes = 8*messages.MaxMessageBytes + messages.MaxAttachmentBytes*4/3
	// bufferBytes is small because every open socket keeps two buffers. Larger
	// reads and writes go around them.
	bufferBytes = 512
	// farewell is how long a client has to answer our close frame.
	farewell = 250 * time.Millisecond
	// patience is how long a client that has fallen behind may block a write.
	patience = 30 * time.Second

	stoppingReason = "the daemon is stopping"
)

var errFrameTooBig = errors.New("the frame is larger than 28 MiB: send less at a time")

// socket is one client's WebSocket.
type socket struct {
	ws   *websocket.Conn
	wire *wire
}

// upgrade makes the request a WebSocket and runs serve on it. It does so on a
// new goroutine, so that the request's memory and deep stack are let go.
func (s *Server) upgrade(w http.ResponseWriter, r *http.Request, serve func(socket)) {
	if !s.admit() {
		http.Error(w, "The daemon is stopping, or has 50,000 open connections. Try again shortly.", http.StatusServiceUnavailable)
		return
	}
	taker := &wireTaker{ResponseWriter: w}
	ws, err := websocket.Accept(taker, r, &websocket.AcceptOptions{Subprotocols: []string{pageProtocol}})
	if err != nil { // Accept has told the client why
		s.release()
		return
	}
	ws.SetReadLimit(-1) // read has a limit of its own, which keeps the socket open
	client := socket{ws, taker.wire}
	go func() {
		defer s.release()
		defer context.AfterFunc(s.closed, func() { _ = client.wire.Close() })()
		serve(client)
		_ = ws.CloseNow()
	}()
}

func (s *Server) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil || s.sockets == maxSockets {
		return false
	}
	s.sockets++
	s.drained.Add(1)
	return true
}

func (s *Server) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets--
	s.drained.Done()
}

// read returns the next frame. Any error but errFrameTooBig ends the socket.
func (c socket) read() ([]byte, error) {
	_, frame, err := c.ws.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(frame, maxFrameBytes+1))
	if err != nil || len(data) <= maxFrameBytes {
		return data, err
	}
	if _, err := io.Copy(io.Discard, frame); err != nil {
		return nil, err
	}
	return nil, errFrameTooBig
}

func (c socket) hangUp(code websocket.StatusCode, reason string) {
	_ = c.wire.SetReadDeadline(time.Now().Add(farewell))
	_ = c.ws.Close(code, reason)
}

// wireTaker puts a wire under the WebSocket library as it takes the connection.
type wireTaker struct {
	http.ResponseWriter
	wire *wire
}

func (t *wireTaker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(t.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	t.wire = &wire{Conn: conn}
	reader := buffers.Reader
	if reader.Buffered() == 0 {
		reader = bufio.NewReaderSize(conn, bufferBytes)
	}
	return t.wire, bufio.NewReadWriter(reader, bufio.NewWriterSize(t.wire, bufferBytes)), nil
}

// wire is a connection that can send several frames in one system call. The
// WebSocket library flushes after each.
type wire struct {
	net.Conn
	mu   sync.Mutex
	held *bytes.Buffer
}

func (w *wire) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held != nil {
		return w.held.Write(p)
	}
	return w.Conn.Write(p)
}

// hold gathers what is written in buffer, until flush.
func (w *wire) hold(buffer *bytes.Buffer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = buffer
}

func (w *wire) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.held.WriteTo(w.Conn)
	w.held.Reset()
	w.held = nil
	return err
}
