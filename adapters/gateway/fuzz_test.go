package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"triggerfish/messages"
)

// handedOn keeps what the gateway makes of chat frames.
type handedOn struct {
	Chats
	inbound []messages.Inbound
	answers int
}

func (h *handedOn) Deliver(_ context.Context, in messages.Inbound, _ ...messages.Write) error {
	h.inbound = append(h.inbound, in)
	return nil
}

func (h *handedOn) Answer(context.Context, messages.Answer) (messages.None, error) {
	h.answers++
	return messages.None{}, nil
}

func (*handedOn) FillForm(in messages.Inbound, _ string, _ map[string]messages.Cell) (messages.Inbound, error) {
	return in, nil
}

func FuzzChatFrameIsHandedOnOnceOrRefused(f *testing.F) {
	f.Add([]byte(`{"type":"message","id":"1","once":true,"content":"hi","session":"other","files":[{"name":"a.txt","data":"aGk="}]}`))
	f.Add([]byte(`{"type":"form","form":"f","values":{"a":1,"b":null}}`))
	f.Add([]byte(`{"type":"confirm_prompt_response","nonce":"n","approved":false}`))
	f.Add([]byte(`{"type":"cancel","id":"triggerfish:cancel"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var chats handedOn
		_, err := (&Server{chats: &chats}).deliver(data, messages.Inbound{Session: "mine"})
		if (len(chats.inbound)+chats.answers == 1) != (err == nil) {
			t.Errorf("handed on %+v: %v", chats, err)
		}
		for _, in := range chats.inbound {
			if in.Session != "mine" || in.Ref == cancelRef && in.Text != "/stop" {
				t.Errorf("handed on %+v", in)
			}
		}
	})
}

func FuzzRPCRepliesHaveAResultOrAnError(f *testing.F) {
	const request = `{"jsonrpc":"2.0","id":1,"method":"echo","params":{"Text":"a"}}`
	for _, data := range []string{request, "[" + request + `,{"jsonrpc":"2.0","method":"echo"},7]`, "[]", "null", "{"} {
		f.Add([]byte(data))
	}
	type params struct{ Text string }
	s := &Server{methods: map[string]handler{}}
	Handle(s, messages.Method[params, params]("echo"), func(_ context.Context, p params) (params, error) { return p, nil })
	f.Fuzz(func(t *testing.T, data []byte) {
		reply := s.answerFrame(t.Context(), data)
		if reply == nil && json.Valid(data) {
			return // notifications
		}
		if !bytes.HasPrefix(reply, []byte("[")) {
			reply = fmt.Appendf(nil, "[%s]", reply)
		}
		var responses []messages.RPCResponse
		err := json.Unmarshal(reply, &responses)
		unsound := func(r messages.RPCResponse) bool { return (r.Result == nil) == (r.Error == nil) }
		if err != nil || len(responses) == 0 || slices.ContainsFunc(responses, unsound) {
			t.Errorf("answered %s: %v", reply, err)
		}
	})
}
