package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/creack/pty"
)

const ctlRuns = 21

var ctl = workload{
	oursOnly: true,
	rows: []row{
		{name: "tfctl status", unit: "ms", atMost: 20},
		{name: "tfctl chat opens, 10,000 entries", unit: "ms", atMost: 300},
	},
	measure: func(t *trial) ([]float64, error) {
		_ = t.kill()
		if err := storeConversation(dataDir(t.site).Store(), "long", 10_000); err != nil {
			return nil, err
		}
		if err := cmp.Or(t.crash(), t.awaitGateway()); err != nil {
			return nil, err
		}
		var status, chat []float64
		for range ctlRuns {
			start := time.Now()
			if output, err := t.tfctl("status").CombinedOutput(); err != nil {
				return nil, fmt.Errorf("tfctl status: %w: %s", err, output)
			}
			status = append(status, milliseconds(time.Since(start)))
			took, err := t.openChat("long")
			if err != nil {
				return nil, err
			}
			chat = append(chat, milliseconds(took))
		}
		return []float64{median(status), median(chat)}, nil
	},
}

// tfctl is the one beside the daemon.
func (t *trial) tfctl(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, filepath.Join(filepath.Dir(t.cmd.Path), "tfctl"), args...)
	cmd.Env = append([]string{"TERM=xterm-256color"}, t.cmd.Env...)
	return cmd
}

// openChat is the time until a terminal has the last three exchanges and the status line.
func (t *trial) openChat(session string) (time.Duration, error) {
	start, cmd := time.Now(), t.tfctl("chat", "--session", session)
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 40})
	if err != nil {
		return 0, err
	}
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = screen.Close()
	}()
	const storedPhrases = 6 * 10
	var shown []byte
	for chunk := make([]byte, 4096); bytes.Count(shown, []byte("some words")) < storedPhrases || !bytes.Contains(shown, []byte("bench/mock")); {
		n, err := io.ReadAtLeast(screen, chunk, 1)
		if err != nil {
			return 0, fmt.Errorf("tfctl chat: %w: %q", err, shown)
		}
		shown = append(shown, chunk[:n]...)
	}
	return time.Since(start), nil
}
