package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
)

// BenchmarkComplete includes a loopback server that only replays bytes.
func BenchmarkComplete(b *testing.B) {
	for _, vendor := range []string{"openai", "anthropic", "google"} {
		for _, size := range []struct{ entries, fragments int }{{20, 5}, {20, 5000}, {2000, 5}} {
			b.Run(fmt.Sprintf("%s/entries=%d/fragments=%d", vendor, size.entries, size.fragments), func(b *testing.B) {
				req := benchRequest(size.entries)
				provider := New(settings(vendor, replaying(b, fakemodel.Say(strings.Repeat("word ", size.fragments)))))
				complete := func() {
					if _, err := provider.Complete(b.Context(), req, func(string) {}); err != nil {
						b.Fatal(err)
					}
				}
				complete()
				b.ReportAllocs()
				for b.Loop() {
					complete()
				}
			})
		}
	}
}

func benchRequest(entries int) messages.ModelRequest {
	req := messages.ModelRequest{Model: messages.ModelRef{Model: "m"}, System: strings.Repeat("Be brief.\n", 200)}
	for i := range 8 {
		req.Tools = append(req.Tools, &messages.ToolSpec{Name: fmt.Sprint("tool", i), Description: strings.Repeat("Does it. ", 18),
			Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)})
	}
	for i := range entries {
		speaker := []messages.Speaker{messages.FromAssistant, messages.FromUser}[i%2]
		req.History = append(req.History, messages.Entry{Speaker: speaker, Text: strings.Repeat("Some words. ", 8)})
	}
	return req
}

// replaying asks the fake once, and from then on repeats its answer.
func replaying(b *testing.B, reply fakemodel.Reply) string {
	b.Helper()
	fake, err := url.Parse(fakemodel.Start(b, func(fakemodel.Request) fakemodel.Reply { return reply }).URL)
	if err != nil {
		b.Fatal(err)
	}
	var answer *bytes.Buffer
	return serve(b, func(w http.ResponseWriter, r *http.Request) {
		if answer == nil {
			recorder := httptest.NewRecorder()
			httputil.NewSingleHostReverseProxy(fake).ServeHTTP(recorder, r)
			answer = recorder.Body
		} else {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(answer.Bytes())
	})
}
