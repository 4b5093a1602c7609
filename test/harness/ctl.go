package harness

import (
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Command prepares triggerfishd or tfctl to run in this home.
func (h *Home) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, Program(program), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.home, h.Env, 5*time.Second
	return cmd
}

// Run runs triggerfishd or tfctl to its end.
func (h *Home) Run(program, stdin string, args ...string) (stdout, stderr string, code int) {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var out, errOut strings.Builder
	cmd := h.Command(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	err := cmd.Run()
	if code = cmd.ProcessState.ExitCode(); err != nil && (code <= 0 || ctx.Err() != nil) {
		h.t.Fatalf("%s %q did not run to its end: %v\n%s%s", program, args, err, &out, &errOut)
	}
	return out.String(), errOut.String(), code
}

// Ctl runs tfctl with no input.
func (h *Home) Ctl(args ...string) (stdout, stderr string, code int) {
	h.t.Helper()
	return h.Run("tfctl", "", args...)
}

// CtlStdin runs tfctl with text piped in.
func (h *Home) CtlStdin(stdin string, args ...string) (stdout, stderr string, code int) {
	h.t.Helper()
	return h.Run("tfctl", stdin, args...)
}

// MustCtl runs tfctl, expects success and returns what it printed.
func (h *Home) MustCtl(args ...string) string {
	h.t.Helper()
	stdout, stderr, code := h.Ctl(args...)
	if code != 0 {
		h.t.Fatalf("tfctl %q exited with %d:\n%s%s", args, code, stdout, stderr)
	}
	return stdout
}

// CtlJSON runs tfctl with --json added, and decodes what it printed.
func (h *Home) CtlJSON(into any, args ...string) {
	h.t.Helper()
	stdout := h.MustCtl(slices.Concat(args, []string{"--json"})...)
	if err := json.Unmarshal([]byte(stdout), into); err != nil {
		h.t.Fatalf("tfctl %q: %v in:\n%s", args, err, stdout)
	}
}
