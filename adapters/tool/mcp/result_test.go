package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
	"triggerfish/messages"
)

// addMirror adds a tool whose result is made of its arguments.
func addMirror(server *sdk.Server) {
	server.AddTool(&sdk.Tool{Name: "mirror", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var args struct {
			Text  string
			Image []byte
			Data  json.RawMessage
		}
		err := json.Unmarshal(request.Params.Arguments, &args)
		result := &sdk.CallToolResult{StructuredContent: args.Data}
		if args.Text != "" {
			result.Content = []sdk.Content{&sdk.TextContent{Text: args.Text}}
		} else if args.Image != nil {
			result.Content = []sdk.Content{&sdk.ImageContent{MIMEType: "image/png", Data: args.Image}}
		}
		return result, err
	})
}

func mirrorOverHTTP(t *testing.T, plain bool) config.MCPServer {
	server := sdk.NewServer(&sdk.Implementation{Name: "mirror"}, nil)
	addMirror(server)
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{JSONResponse: plain}))
	t.Cleanup(web.Close)
	return config.MCPServer{Name: "s", URL: web.URL, Level: messages.Internal, Timeout: time.Minute}
}

func TestStructuredContentArrivesWholeAndOnce(t *testing.T) {
	for over, entry := range map[string]config.MCPServer{"stdio": overStdio(time.Minute), "events": mirrorOverHTTP(t, false), "JSON": mirrorOverHTTP(t, true)} {
		_, tools := run(t, entry)
		for _, c := range [][2]string{
			{`{"data":{"id":1234567890123456789,"q":"a&b<\u00e9"}}`, `{"id":1234567890123456789,"q":"a&b<é"}`},
			{`{"data":{"key":"s3cr\u0065t"}}`, `{"key":"(hidden)"}`},
			{`{"text":"Found 1.","data":{"title":"Dentist"}}`, "Found 1.\n" + `{"title":"Dentist"}`},
			{`{"text":"{\"b\": 1, \"a\": 2}","data":{"a":2,"b":1}}`, `{"b": 1, "a": 2}`},
			{`{"text":"a <plan>","data":{"content":"a <plan>"}}`, "a <plan>"},
			{`{"text":"7","data":{"result":7}}`, "7"},
			{`{"text":"7","data":{"unread":7}}`, "7\n" + `{"unread":7}`},
			{`{"image":"AAAA","data":{"content":[{"type":"image","data":"AAAA","mimeType":"image/png"}]}}`, "[image: image/png, 3 bytes, not shown]"},
			{`{"text":"plain","data":null}`, "plain"},
		} {
			if result, err := use(t, tools(), "mcp_s_mirror", c[0]); err != nil || result.Text != c[1] {
				t.Errorf("over %s, %s gave %s, %v", over, c[0], result.Text, err)
			}
		}
	}
}

func TestAnEventMaySpanLinesButIsBounded(t *testing.T) {
	read := func(stream string) (string, error) {
		data, err := io.ReadAll(exactEvents(io.NopCloser(strings.NewReader(stream))))
		return string(data), err
	}
	got, err := read(": hello\r\n\r\nid: 4\r\n" + `data: {"jsonrpc":"2.0","id":1,` + "\r\n" + `data: "result":{"structuredContent":[1]}}`)
	if want := ": hello\n\nid: 4\n" + `data:{"jsonrpc":"2.0","id":1,"result":{"structuredContent":"[1]"}}` + "\n\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := read(strings.Repeat("data:"+strings.Repeat("x", maxMessageBytes/16)+"\n", 17)); !errors.Is(err, bufio.ErrTooLong) {
		t.Errorf("an endless event gave %v", err)
	}
}
