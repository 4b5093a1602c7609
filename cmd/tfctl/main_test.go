package main

import (
	"strings"
	"testing"

	"triggerfish/config"
	"triggerfish/messages"
)

func TestAnAnswerIsShownOnceAndCannotSteerTheTerminal(t *testing.T) {
	var screen strings.Builder
	view := turnView{page: &plainPage{answers: &screen, notes: &screen}}
	chunks := []string{"a\x1b[31mb\x1b", "[2J\r\u009b\u202e", "\x1b]0;title\ac\té"}
	for _, chunk := range chunks {
		view.show(messages.Frame{Type: messages.FrameChunk, Text: chunk})
	}
	view.show(messages.Frame{Type: messages.FrameResponse, Text: strings.Join(chunks, "") + " (cut)"})
	view.show(messages.Frame{Type: messages.FrameChunk, Text: "draft"})
	view.show(messages.Frame{Type: messages.FrameResponse, Text: "final"})
	if want := "ab[2Jc\té (cut)\ndraft\nfinal\n"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}

func TestOllamaHostInEachSpelling(t *testing.T) {
	for given, want := range map[string]string{
		"":                    "http://localhost:11434",
		"0.0.0.0":             "http://localhost:11434",
		":99":                 "http://localhost:99",
		"box":                 "http://box:11434",
		"[::1]:99":            "http://[::1]:99",
		"https://box.example": "https://box.example",
	} {
		t.Setenv("OLLAMA_HOST", given)
		if got := localEndpoint(config.Vendor{Name: "ollama", Endpoint: "http://localhost:11434/v1"}); got != want {
			t.Errorf("%q gave %q, want %q", given, got, want)
		}
	}
}
