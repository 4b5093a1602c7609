package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/knadh/koanf/maps"

	"triggerfish/test/fakechat/telegram"
)

// picoclaw is the path of PicoClaw's program.
type picoclaw string

const picoclawToken = "bench"

// picoclawChanges go over the config that `picoclaw onboard` writes.
const picoclawChanges = `{
	"model_list": [{"model_name": "mock", "model": "openai/mock", "api_base": %q, "api_keys": ["bench"]}],
	"agents": {"defaults": {"model_name": "mock", "max_parallel_turns": 2000}},
	"gateway": {"host": "127.0.0.1", "port": %d},
	"channel_list": {"pico": {"enabled": true, "allow_from": ["*"], "settings": {"token": %q, "max_connections": 2000}},
		"telegram": {"enabled": %t, "allow_from": ["*"], "placeholder": {"enabled": false}, "settings": {"token": %q, "base_url": %q}}}
}`

func (p picoclaw) install(ctx context.Context, at site) (*exec.Cmd, error) {
	if out, err := at.command(ctx, string(p), "onboard").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("onboard: %w\n%s", err, out)
	}
	file := at.path(".picoclaw", "config.json")
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var settings, changes map[string]any
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}
	text = fmt.Appendf(nil, picoclawChanges, at.modelURL, at.port, picoclawToken, at.telegramURL != "", telegram.Token, at.telegramURL)
	if err := json.Unmarshal(text, &changes); err != nil {
		return nil, err
	}
	maps.Merge(changes, settings)
	if text, err = json.Marshal(settings); err != nil {
		return nil, err
	}
	return at.command(ctx, string(p), "gateway"), os.WriteFile(file, text, 0o600)
}

func (picoclaw) chat(_ site, conversation string) (path, token string, err error) {
	return "/pico/ws?session_id=" + conversation, picoclawToken, nil
}

func (picoclaw) question(text string) []byte {
	return fmt.Appendf(nil, `{"type":"message.send","id":%q,"payload":{"content":%[1]q}}`, text)
}

func (picoclaw) answer(data []byte) (string, error) {
	var frame struct {
		Type    string
		Payload struct{ Content, Message string }
	}
	err := json.Unmarshal(data, &frame)
	if frame.Type == "error" {
		return "", fmt.Errorf("refused: %s", frame.Payload.Message)
	}
	return frame.Payload.Content, err
}
