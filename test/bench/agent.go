package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// agent is a program under measurement.
type agent interface {
	// install sets the agent up in a new home, and returns the command that serves it.
	install(ctx context.Context, at site) (*exec.Cmd, error)
	// chat says where a conversation's WebSocket is, and its bearer token.
	chat(at site, conversation string) (path, token string, err error)
	// question is the frame that carries a message.
	question(text string) []byte
	// answer returns the text of a frame that holds a whole answer, else "".
	answer(frame []byte) (string, error)
}

// site is where an agent runs.
type site struct {
	home        string
	port        int
	modelURL    string
	telegramURL string // empty unless the workload has a bot
	config      string // the workload's
}

// command runs a program with nothing of the user's: no keys, proxies or keychain.
func (s site) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	return cmd
}

func (s site) path(parts ...string) string { return filepath.Join(s.home, filepath.Join(parts...)) }

func (s site) address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }
