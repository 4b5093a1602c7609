package slack

import (
	"strings"
	"testing"

	"github.com/slack-go/slack/socketmode"
)

func FuzzEventsOfBotsAreNotHeard(f *testing.F) {
	f.Add([]byte(`{"event":{"type":"message","user":"U1","channel":"D1","text":"<@UBOT> <http://a|b> <!here> <|>","files":[{}]}}`))
	f.Add([]byte(`{"event":{"type":"app_mention","user":"UBOT","attachments":[{"is_share":true,"text":"a"}]}}`))
	f.Add([]byte(`{"type":"block_actions","user":{"id":"U1"},"actions":[{"value":"/deny"}]}`))
	l := &listener{self: "UBOT"}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, kind := range []string{socketmode.RequestTypeEventsAPI, socketmode.RequestTypeInteractive, socketmode.RequestTypeSlashCommands} {
			in, ok := l.arrival(socketmode.Request{Type: kind, Payload: payload})
			fromBot := kind == socketmode.RequestTypeEventsAPI && (in.Sender == l.self || in.Sender == "")
			if ok && (fromBot || !in.Group && in.Chat != in.Sender) {
				t.Errorf("%s is read as %+v", kind, in)
			}
		}
	})
}

func FuzzUnescapeGivesWhatWasTyped(f *testing.F) {
	f.Add("a <@UBOT> &lt; b && c")
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	f.Fuzz(func(t *testing.T, typed string) {
		if got := unescape("<@UBOT> "+escape(typed), "UBOT"); got != strings.TrimSpace(typed) {
			t.Errorf("read as %q", got)
		}
	})
}
