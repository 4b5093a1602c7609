package telegram

import (
	"testing"

	"github.com/mymmrac/telego"
)

func FuzzSenderAndForwardsAreKeptApart(f *testing.F) {
	const envelope = `{"message_id":1,"chat":{"id":2,"type":"private"},"from":{"id":2},`
	f.Add([]byte(envelope + `"text":"🐟 @fish /new@fish","entities":[{"type":"mention","offset":3,"length":5}]}`))
	f.Add([]byte(envelope + `"caption":"/stop","photo":[{"width":9}],"forward_origin":{"type":"hidden_user"}}`))
	f.Add([]byte(envelope + `"quote":{"text":"a"},"external_reply":{"origin":{"type":"user"}},"sender_chat":{"id":3}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		in, ok := new(Bot).read(&telego.User{ID: 9, Username: "fish"}, raw)
		m, _ := decode(raw)
		if ok && (in.Sender != "" && (m.SenderChat != nil || m.From.IsBot) || m.ForwardOrigin != nil && in.Text != "") {
			t.Errorf("read as %+v", in)
		}
	})
}
