//go:build unix

package main

import (
	"context"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"triggerfish/config"
)

func TestADaemonThatNeverAnswersIsEnded(t *testing.T) {
	dir := config.Dir(t.TempDir())
	t.Setenv("HOME", string(dir))
	t.Setenv("PATH", string(dir)+":/usr/bin:/bin")
	if err := os.WriteFile(dir.Join("triggerfishd"), []byte("#!/bin/sh\necho $$ >pid\nexec sleep 30\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, giveUp := context.WithCancel(t.Context())
	started := make(chan int, 1)
	go func() {
		defer giveUp()
		for ; ctx.Err() == nil; time.Sleep(pollInterval) {
			text, _ := config.ReadText(dir.Join("pid"))
			if pid, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
				started <- pid
				return
			}
		}
	}()
	if _, err := launchDaemon(ctx, dir, nil); err == nil || len(started) == 0 || alive(<-started) {
		t.Errorf("the daemon never ran, or still does: %v", err)
	}
}
