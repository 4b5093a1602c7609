package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"triggerfish/messages"
)

const (
	// maxCalls run at once on one socket. The next waits its turn.
	maxCalls = 16
	maxBatch = 100
)

// The error codes of JSON-RPC 2.0.
const (
	codeParse    = -32700
	codeRequest  = -32600
	codeMethod   = -32601
	codeParams   = -32602
	codeInternal = -32603
	codeFailed   = -32000
)

type handler func(ctx context.Context, params json.RawMessage) (json.RawMessage, *messages.RPCError)

// Handle has serve answer a method on /rpc. Its context ends when the client leaves.
func Handle[P, R any](s *Server, method messages.Method[P, R], serve func(context.Context, P) (R, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.methods[string(method)] = func(ctx context.Context, raw json.RawMessage) (json.RawMessage, *messages.RPCError) {
		var params P
		if len(raw) > 0 && string(raw) != "[]" {
			decoder := json.NewDecoder(bytes.NewReader(raw))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&params); err != nil {
				return nil, rpcError(codeParams, "bad params for %s: %v", method, err)
			}
		}
		result, err := serve(ctx, params)
		if err == nil {
			raw, err = json.Marshal(result)
		}
		if err != nil {
			return nil, rpcError(codeFailed, "%v", err)
		}
		return raw, nil
	}
}

func rpcError(code int, format string, args ...any) *messages.RPCError {
	return &messages.RPCError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *Server) serveRPC(w http.ResponseWriter, r *http.Request) { s.upgrade(w, r, s.answerCalls) }

func (s *Server) answerCalls(client socket) {
	ctx, cancel := context.WithCancel(s.closed)
	defer cancel()
	running := semaphore.NewWeighted(maxCalls)
	defer context.AfterFunc(s.closing, func() {
		if running.Acquire(ctx, maxCalls) == nil {
			client.hangUp(websocket.StatusGoingAway, stoppingReason)
			cancel()
		}
	})()
	for {
		data, err := client.read()
		if err != nil && !errors.Is(err, errFrameTooBig) || running.Acquire(ctx, 1) != nil {
			return
		}
		go func() {
			defer running.Release(1)
			var reply []byte
			if err != nil {
				reply = refusal(codeRequest, err.Error())
			} else if reply = s.answerFrame(ctx, data); reply == nil {
				return
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			_ = client.ws.Write(ctx, websocket.MessageText, reply) // a failure ends the reader too
		}()
	}
}

// answerFrame answers a request or a batch of them. Notifications get nil.
func (s *Server) answerFrame(ctx context.Context, data []byte) []byte {
	if !json.Valid(data) {
		return refusal(codeParse, "the frame is not JSON: "+rpcExample)
	}
	var requests []json.RawMessage
	if json.Unmarshal(data, &requests) != nil {
		return s.answer(ctx, data)
	}
	if len(requests) == 0 || len(requests) > maxBatch {
		return refusal(codeRequest, fmt.Sprintf("a batch holds 1 to %d requests", maxBatch))
	}
	var replies [][]byte
	for _, request := range requests {
		if reply := s.answer(ctx, request); reply != nil {
			replies = append(replies, reply)
		}
	}
	if replies == nil {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(replies, []byte(",")))
}

const rpcExample = `send one such as {"jsonrpc":"2.0","id":1,"method":"status"}`

func (s *Server) answer(ctx context.Context, data []byte) []byte {
	var request messages.RPCRequest
	if json.Unmarshal(data, &request) != nil || request.Version != messages.RPCVersion || request.Method == "" {
		return respond(request.ID, nil, rpcError(codeRequest, "this is not a JSON-RPC 2.0 request: %s", rpcExample))
	}
	result, failure := s.call(ctx, request)
	if request.ID == nil {
		return nil
	}
	return respond(request.ID, result, failure)
}

func (s *Server) call(ctx context.Context, request messages.RPCRequest) (result json.RawMessage, failure *messages.RPCError) {
	serve, failure := s.method(request.Method)
	if failure != nil {
		return nil, failure
	}
	defer func() {
		if recover() != nil {
			s.log.Error("a gateway call panicked", "method", request.Method, "stack", string(debug.Stack()))
			failure = rpcError(codeInternal, "%s met a bug in the daemon: its log has the details", request.Method)
		}
	}()
	return serve(ctx, request.Params)
}

func (s *Server) method(name string) (handler, *messages.RPCError) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if serve, ok := s.methods[name]; ok {
		return serve, nil
	}
	return nil, rpcError(codeMethod, "the method %.60q is unknown: use one of %s", name, strings.Join(slices.Sorted(maps.Keys(s.methods)), ", "))
}

// refusal answers a frame in which no request could be made out.
func refusal(code int, message string) []byte {
	return respond(nil, nil, &messages.RPCError{Code: code, Message: message})
}

func respond(id, result json.RawMessage, failure *messages.RPCError) []byte {
	// Both raw parts have been through encoding/json, so this cannot fail.
	data, _ := json.Marshal(messages.RPCResponse{Version: messages.RPCVersion, ID: id, Result: result, Error: failure})
	return data
}
