package test

import (
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestConfigValidateNamesTheLineAndTheFix(t *testing.T) {
	home := harness.New(t, "models:\n  primary: anthropic/claude-sonnet-4-5\n")
	if _, stderr, code := home.Ctl("config", "validate"); code == 0 || !strings.Contains(stderr, "line 2") || !strings.Contains(stderr, "set-secret provider:anthropic:apiKey") {
		t.Errorf("without the key: %d, %s", code, stderr)
	}
	home.CtlStdin("\ufeffsk-piped\r\n", "config", "set-secret", "provider:anthropic:apiKey")
	if got := home.MustCtl("config", "get-secret", "provider:anthropic:apiKey"); strings.TrimSpace(got) != "sk-piped" {
		t.Errorf("stored %q", got)
	}
	home.MustCtl("config", "validate")
}

func TestConfigSetKeepsAKeyOutOfTheFile(t *testing.T) {
	home := harness.New(t, "# mine\nmodels:\n  primary: openai/gpt-4o\n")
	said := home.MustCtl("config", "set", "models.providers.openai.apiKey", "sk-plain")
	text := home.Read(home.Dir.File())
	if strings.Contains(text+said, "sk-plain") || !strings.Contains(text, "secret:provider:openai:apiKey") || !strings.Contains(text, "# mine") {
		t.Errorf("said %s, wrote:\n%s", said, text)
	}
	home.MustCtl("config", "validate")

	if _, _, code := home.Ctl("config", "set", "gateway.token", "stray"); code == 0 {
		t.Error("an unknown key was set")
	}
	if _, _, code := home.Ctl("config", "get-secret", "gateway:token"); code == 0 {
		t.Error("a refused change left its secret behind")
	}
}

func TestConfigSetReachesTheRunningDaemon(t *testing.T) {
	model := fakemodel.Start(t, func(request fakemodel.Request) fakemodel.Reply { return fakemodel.Say(request.Model) })
	home := harness.New(t, harness.ModelConfig(model.URL)).Start()
	home.MustCtl("config", "set", "models.primary.model", "second")
	var shown string
	home.CtlJSON(&shown, "config", "get", "models.primary.model")
	if answer := home.MustCtl("ask", "who are you?"); shown != "second" || !strings.Contains(answer, "second") {
		t.Errorf("the file says %q, and %q answers", shown, answer)
	}
}
