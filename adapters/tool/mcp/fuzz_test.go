package mcp

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func FuzzAnEventKeepsItsStructuredContent(f *testing.F) {
	f.Add(": a comment\r\nid: 1", "{\"id\":\r\n1234567890123456789}")
	f.Add("data: half", `["\u00e9", 1e400]`)
	f.Fuzz(func(t *testing.T, before, content string) {
		if !json.Valid([]byte(content)) || plainJSON(content) == "null" {
			return
		}
		message := `{"jsonrpc":"2.0","id":1,"result":{"structuredContent":` + content + `}}`
		stream := before + "\n\ndata: " + strings.ReplaceAll(message, "\n", "\ndata: ") + "\n\n"
		read, err := io.ReadAll(exactEvents(io.NopCloser(strings.NewReader(stream))))
		var got struct {
			Result struct{ StructuredContent string }
		}
		last := string(read[strings.LastIndex(string(read), "\ndata:")+len("\ndata:"):])
		if err != nil || json.Unmarshal([]byte(last), &got) != nil || plainJSON(got.Result.StructuredContent) != plainJSON(content) {
			t.Errorf("%q became %q (%v)", stream, read, err)
		}
	})
}
