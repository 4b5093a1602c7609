package whatsapp

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzForwardsAreNeverTheSendersWords(f *testing.F) {
	f.Add([]byte(`{"from":"+1 555 0100","type":"text","text":{"body":"/stop"},"context":{"forwarded":true}}`))
	f.Add([]byte(`{"from":"1","type":"location","location":{"latitude":1e9,"name":"a"}}`))
	f.Add([]byte(`{"from":"1","type":"document","document":{"id":"2","caption":"a"},"context":{"frequently_forwarded":true}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var m incoming
		if json.Unmarshal(data, &m) != nil {
			return
		}
		in := new(Number).arrival(m, "")
		if (m.Context.Forwarded || m.Context.Often) && in.Text != "" || in.Chat != in.Sender || strings.Trim(in.Sender, "0123456789") != "" {
			t.Errorf("read as %+v", in)
		}
	})
}
