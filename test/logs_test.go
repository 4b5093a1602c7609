package test

import (
	"bufio"
	"context"
	"os"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func logLine(level, text string) string {
	return "time=2026-01-01T00:00:00.000Z level=" + level + " msg=" + text + "\n"
}

func TestLogsReadsRotatedFilesWithoutADaemon(t *testing.T) {
	t.Parallel()
	home := harness.New(t, "")
	if out := home.MustCtl("logs", "--json"); out != "[]\n" {
		t.Errorf("with no log: %q", out)
	}
	first, second, third := logLine("ERROR", "first"), logLine("DEBUG-4", "second"), logLine("WARN", "third")
	home.Write(home.Dir.Join("logs", "triggerfish-2026-01-01T00-00-00.000.log"), first)
	home.Write(home.Dir.Join("logs", "triggerfish-2026-01-02T00-00-00.000.log"), second)
	home.Write(home.Dir.Log(), logLine("WARN", "\x1b[2Jthi\x1b]0;title\ard"))
	for flags, want := range map[string]string{
		"": first + second + third, "--level verbose": first + third, "--level WARNING": first + third, "--level error": first, "-n 2": second + third,
	} {
		if got := home.MustCtl(strings.Fields("logs " + flags)...); got != want {
			t.Errorf("logs %s: %q", flags, got)
		}
	}
	wantCtlFailure(t, home, "use error, warn", "logs", "--level", "loud")
}

func TestLogsTailFollowsARotation(t *testing.T) {
	t.Parallel()
	home := harness.New(t, "")
	home.Write(home.Dir.Log(), logLine("INFO", "one"))
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	tail := home.Command(ctx, "tfctl", "logs", "--tail")
	out, _ := tail.StdoutPipe()
	defer func() { cancel(); _ = tail.Wait() }()
	if err := tail.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	next := func(want string) {
		if !lines.Scan() || !strings.HasSuffix(lines.Text(), want) {
			t.Fatalf("got %q, want %s", lines.Text(), want)
		}
	}
	next("one")
	file, err := os.OpenFile(home.Dir.Log(), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = file.WriteString(logLine("INFO", "two"))
	_ = file.Close()
	if err := os.Rename(home.Dir.Log(), home.Dir.Join("logs", "triggerfish-2026-01-01T00-00-00.000.log")); err != nil {
		t.Fatal(err)
	}
	home.Write(home.Dir.Log(), logLine("INFO", "three"))
	next("two")
	next("three")
}

func TestLogsAtDebugShowStepsAndNoWords(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+"logging: {level: debug}\n").Start()
	home.MustCtl("ask", `memory_save {"key":"marmalade","content":"marmalade"}`)
	home.MustCtl("ask", `marmalade {}`)
	home.Stop()
	all := home.MustCtl("logs")
	wantPrinted(t, all, "message accepted", "turn started", "name=memory_save", "tool returned", "turn ended")
	wantUnsaid(t, all, "marmalade")
	wantUnsaid(t, home.MustCtl("logs", "--level", "verbose"), "turn started")
}
