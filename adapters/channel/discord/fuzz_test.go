package discord

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzOthersWordsStayQuoted(f *testing.F) {
	f.Add([]byte(`{"type":19,"author":{"id":"1"},"content":"<@9> hi","referenced_message":{"author":{"id":"2"},"content":"a"}}`))
	f.Add([]byte(`{"author":{"id":"1"},"message_snapshots":[{"message":{"content":"/stop","attachments":[{"size":1}]}}]}`))
	a := Adapter{position: &position{Session: session{BotID: "9"}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		var m message
		if json.Unmarshal(data, &m) != nil || !m.isFromPerson() {
			return
		}
		in := a.arrival(m, chat{})
		if in.Sender != m.Author.ID || len(in.Text) > len(m.Content) {
			t.Errorf("read as %+v", in)
		}
		for _, forward := range m.Forwards {
			if !strings.Contains(in.Quoted, forward.Message.Content) {
				t.Errorf("%q is not quoted", forward.Message.Content)
			}
		}
	})
}
