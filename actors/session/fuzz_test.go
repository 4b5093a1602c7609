package session

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"triggerfish/messages"
)

func FuzzOnlyAPersonsSlashIsACommand(f *testing.F) {
	for _, text := range []string{" /Classify:restricted", "/classify-2", "/etc/hosts", "/clear", "/aside what\nnow", "a /stop"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cmd, arg, isCommand := parseCommand(&messages.Inbound{Text: text})
		said := strings.TrimSpace(text)
		if isCommand && (!strings.HasPrefix(said, "/") || !strings.HasSuffix(said, arg) || !slices.Contains(messages.SlashCommands, cmd) && !cmd.Urgent) {
			t.Errorf("read as %+v with %q", cmd, arg)
		}
		if _, _, isCommand := parseCommand(&messages.Inbound{Text: "/classify" + strings.TrimLeftFunc(text, unicode.IsLetter)}); !isCommand {
			t.Error("after /classify it passes for a message")
		}
		if _, _, isCommand := parseCommand(&messages.Inbound{Text: text, From: "another"}); isCommand {
			t.Error("another session gave a command")
		}
	})
}
