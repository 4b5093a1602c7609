package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"triggerfish/config"
	"triggerfish/test/fakechat/telegram"
)

// triggerfish is the path of triggerfishd.
type triggerfish string

const triggerfishConfig = `models:
  primary: {provider: bench, model: mock}
  providers:
    bench: {endpoint: %q}
gateway: {port: %d}
`

func dataDir(at site) config.Dir { return config.Dir(at.path(".triggerfish")) }

func (t triggerfish) install(ctx context.Context, at site) (*exec.Cmd, error) {
	dir := dataDir(at)
	if err := os.Mkdir(string(dir), 0o700); err != nil {
		return nil, err
	}
	cmd := at.command(ctx, string(t))
	cmd.Env = append(cmd.Env, "TRIGGERFISH_DATA_DIR="+string(dir), "TRIGGERFISH_SECRETS=file")
	text := fmt.Appendf(nil, triggerfishConfig, at.modelURL, at.port)
	text = append(text, at.config...)
	if at.telegramURL != "" {
		text = fmt.Appendf(text, "channels:\n  telegram:\n    botToken: %q\n    endpoint: %q\n    user_classifications:\n", telegram.Token, at.telegramURL)
		for i := range telegramPeople {
			text = fmt.Appendf(text, "      %q: INTERNAL\n", telegramPerson(i))
		}
	}
	return cmd, os.WriteFile(dir.File(), text, 0o600)
}

func (triggerfish) chat(at site, conversation string) (path, token string, err error) {
	text, err := os.ReadFile(dataDir(at).GatewayToken())
	return "/chat?session=" + conversation, strings.TrimSpace(string(text)), err
}

func (triggerfish) question(text string) []byte {
	return fmt.Appendf(nil, `{"type":"message","content":%q}`, text)
}

func (triggerfish) answer(data []byte) (string, error) {
	var frame struct{ Type, Text, Message string }
	err := json.Unmarshal(data, &frame)
	switch frame.Type {
	case "response":
		return frame.Text, err
	case "error":
		return "", errors.New(frame.Message)
	}
	return "", err
}
