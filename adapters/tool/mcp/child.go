package mcp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
)

const (
	// exitWait is how long a server has to leave, at each way of asking it to.
	exitWait       = 500 * time.Millisecond
	maxStderrBytes = 16 << 10
	// inherited names the variables that a program needs to run at all.
	inherited = "PATH HOME USER LOGNAME LANG LC_ALL TZ TMPDIR " +
		"SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT USERPROFILE USERNAME APPDATA LOCALAPPDATA PROGRAMFILES TEMP TMP"
)

// child is a server's process, with all that it starts.
type child struct {
	cmd           *exec.Cmd
	group         *group
	stdin, stdout *os.File
	stderr        tail // to be read once it has exited
	exited        chan struct{}
}

// startChild starts a server, and calls died when it exits or its output ends.
func startChild(entry config.MCPServer, died func(error)) (*child, sdk.Transport, error) {
	c := &child{cmd: exec.Command(entry.Command, entry.Args...), exited: make(chan struct{})}
	c.cmd.Dir, _ = os.UserHomeDir() // else the daemon's own
	c.cmd.Env, c.cmd.Stderr, c.cmd.WaitDelay = environment(entry.Env), &c.stderr, exitWait
	// Unlike exec's own, these pipes outlast Wait.
	theirIn, stdin, inErr := os.Pipe()
	stdout, theirOut, outErr := os.Pipe()
	defer closeAll(theirIn, theirOut)
	c.stdin, c.stdout, c.cmd.Stdin, c.cmd.Stdout = stdin, stdout, theirIn, theirOut
	err := errors.Join(inErr, outErr)
	if err == nil {
		c.group, err = startInGroup(c.cmd)
	}
	if err != nil {
		closeAll(stdin, stdout)
		return nil, nil, err
	}
	go func() {
		_ = c.cmd.Wait() // ProcessState says it
		died(fmt.Errorf("it ended (%s)", c.cmd.ProcessState))
		close(c.exited)
	}()
	return c, newPipes(stdin, stdout, func() {
		c.await() // its exit status is the better cause
		died(errLost)
	}), nil
}

func environment(given map[string]string) []string {
	env := []string{} // nil would pass on everything
	for name := range strings.FieldsSeq(inherited) {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range given {
		env = append(env, name+"="+value)
	}
	return env
}

// stop asks as the protocol says: by the end of input, a signal, and force.
func (c *child) stop() {
	closeAll(c.stdin)
	c.await()
	c.group.terminate()
	c.await()
	c.group.kill()
	_ = c.cmd.Process.Kill() // it may have left the group
	<-c.exited
	closeAll(c.stdout)
}

func (c *child) await() {
	select {
	case <-c.exited:
	case <-time.After(exitWait):
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if over := len(t.kept) - maxStderrBytes; over > 0 {
		t.kept, t.cut = t.kept[over:], true
	}
	return len(data), nil
}

// String leaves out a line that was cut, as half a secret would not be recognised.
func (t *tail) String() string {
	text := string(t.kept)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}
