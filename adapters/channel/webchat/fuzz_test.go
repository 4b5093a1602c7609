package webchat

import (
	"context"
	"strings"
	"testing"

	"triggerfish/messages"
)

// keptArrivals is a port that only takes.
type keptArrivals struct {
	messages.Port
	all []messages.Arrival
}

func (k *keptArrivals) Take(_ context.Context, arrivals ...messages.Arrival) error {
	k.all = append(k.all, arrivals...)
	return nil
}

func FuzzAFrameIsTheVisitorsOrRefused(f *testing.F) {
	for _, data := range []string{`{"type":"message","id":"1","content":"hi","sender":"owner"}`, `{"type":"message","content":" "}`, "["} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var port keptArrivals
		answer, err := take(t.Context(), &port, "v", data)
		if refused := answer != nil && answer.Type == "error"; err != nil || refused == (len(port.all) == 1) {
			t.Fatalf("took %+v, and answered %+v: %v", port.all, answer, err)
		}
		for _, in := range port.all {
			if in.Sender != "v" || in.Chat != "v" || !strings.HasPrefix(in.ID, "v/") {
				t.Errorf("took %+v", in)
			}
		}
	})
}
