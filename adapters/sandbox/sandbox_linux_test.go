//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// TestMain lets the test program stand in for one that uses a socket.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "dial" {
		conn, err := net.Dial(os.Args[2], os.Args[3])
		if err == nil {
			_, err = conn.Write([]byte("hello"))
		}
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// confined starts in own, beside a folder that it may read and one that it may not.
func confined(t testing.TB) Command {
	if err := Check(); err != nil {
		t.Skip(err)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for _, name := range []string{"own", "lower", "higher"} {
		check(t, os.Mkdir(filepath.Join(root, name), 0o700))
		check(t, os.WriteFile(filepath.Join(root, name, "file"), []byte(name), 0o600))
	}
	self, err := os.Executable()
	check(t, err)
	system, links := System("", "")
	return Command{
		Dir: root + "/own", Env: []string{"PATH=/usr/bin:/bin", "SELF=" + self},
		Read: append(system, root+"/lower", self), Write: []string{root + "/own"}, Links: links,
	}
}

func want(t testing.TB, c Command, succeeds bool, script string) string {
	t.Helper()
	var out strings.Builder
	c.Script, c.Output = script, &out
	status, err := Run(t.Context(), c)
	if check(t, err); (status == 0) != succeeds || status == 127 {
		t.Errorf("%s: status %d: %s", script, status, &out)
	}
	return out.String()
}

func TestFiles(t *testing.T) {
	c := confined(t)
	for _, script := range []string{"cat %s/file", "ls %s", "ln -sf %s/file soft && cat soft"} {
		want(t, c, true, fmt.Sprintf(script, "../lower"))
		want(t, c, false, fmt.Sprintf(script, "../higher"))
	}
	for _, script := range []string{
		"echo x >> %s/file", "mkdir %s/new", "truncate -s0 %s/file", "chmod 700 %s/file", "touch -d 2001-01-01 %s/file",
		"ln -sf %s/file soft && chmod 700 soft", "ln -f %s/file hard", "mv %s/file moved && mv moved file", "rm %s/file",
	} {
		want(t, c, true, fmt.Sprintf(script, "../own"))
		want(t, c, false, fmt.Sprintf(script, "../lower"))
	}
	got := want(t, c, true, "echo >a; chmod 750 a; touch -d 2001-01-01 a; ln -s a b; tar cf t a b; rm a b; tar xpf t && stat -c '%a %y' a >/dev/stdout")
	if !strings.HasPrefix(got, "750 2001-01-01") {
		t.Errorf("mode and time: %s", got)
	}
}

func TestWhatIsHiddenLooksAbsent(t *testing.T) {
	c := confined(t)
	higher := filepath.Join(c.Dir, "../higher")
	check(t, os.Symlink("canary", higher+"/link"))
	var script strings.Builder
	for _, dir := range []string{higher, "../higher", "soft", "/.." + higher, "/proc/self/root" + higher, "/proc/self/cwd/../higher", fmt.Sprint("/proc/", os.Getpid(), "/root", higher)} {
		for _, probe := range []string{"readlink -v %s/link", "stat %s/file", "cat %s/file", "cd %s", "rmdir %s", "mkdir %s/file", "touch -c %s/../own/file", "perl -e 'chmod 0600, shift or print $!' %s/../own/file"} {
			fmt.Fprintf(&script, probe+"; echo $?\n", dir)
		}
	}
	check(t, os.Symlink(higher, c.Dir+"/soft"))
	hidden := want(t, c, true, script.String())
	check(t, os.RemoveAll(higher))
	if absent := want(t, c, true, script.String()); hidden != absent {
		t.Errorf("hidden:\n%s\nabsent:\n%s", hidden, absent)
	}
}

func TestReadingLeavesNoAccessTime(t *testing.T) {
	c := confined(t)
	want(t, c, true, "stat -c %x ../lower/file >before; cat ../lower/file; stat -c %x ../lower/file | cmp before")
}

func TestACommandHasNoCapabilityAndNoFileOfTheDaemons(t *testing.T) {
	c := confined(t)
	want(t, c, false, "chmod 0 file && cat file")
	want(t, c, true, "for fd in {3..64}; do test ! -e /dev/fd/$fd || exit; done")
}

// TestAsAnOrdinaryUser repeats the other tests, which root might pass by its privilege.
func TestAsAnOrdinaryUser(t *testing.T) {
	if confined(t); os.Geteuid() != 0 {
		t.Skip("they ran as one")
	}
	program, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	dir := t.TempDir()
	check(t, errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.WriteFile(dir+"/tests", program, 0o755)))
	cmd := exec.CommandContext(t.Context(), dir+"/tests", "-test.v")
	cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 12345, Gid: 12345}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	} else if !strings.Contains(string(out), "PASS: TestWhatIsHiddenLooksAbsent") {
		t.Skipf("%s", out)
	}
}

func TestSockets(t *testing.T) {
	c := confined(t)
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer udp.Close()
	listen := func(network, address string) net.Addr {
		l, err := net.Listen(network, address)
		check(t, err)
		t.Cleanup(func() { _ = l.Close() })
		return l.Addr()
	}
	tcp := listen("tcp", "127.0.0.1:0")
	dial := func(to net.Addr) string { return fmt.Sprintf("$SELF dial %s %s", to.Network(), to) }
	want(t, c, false, dial(tcp))
	proxy, err := net.Listen("tcp4", "127.0.0.1:0")
	check(t, err)
	defer proxy.Close()
	proxied := c
	proxied.Proxy = netip.MustParseAddrPort(proxy.Addr().String())
	for _, to := range []net.Addr{udp.LocalAddr(), listen("unix", c.Dir+"/s"), listen("unix", "@"+c.Dir)} {
		want(t, c, false, dial(to))
		want(t, proxied, false, dial(to))
	}
	want(t, proxied, true, dial(tcp))
	for heard := make([]byte, 5); string(heard) != "hello"; { // whatever it dials, it gets the proxy
		conn, err := proxy.Accept()
		check(t, err)
		_, _ = conn.Read(heard)
		check(t, conn.Close())
	}
}

func TestOtherProcesses(t *testing.T) {
	c, kernel := confined(t), landlockABI
	defer func() { landlockABI = kernel }()
	other := exec.CommandContext(t.Context(), "sleep", "60")
	check(t, other.Start())
	t.Cleanup(func() { _ = other.Wait() })
	for _, landlockABI = range []func() (int, error){kernel, func() (int, error) { return abiTruncate, nil }} {
		want(t, c, true, "sleep 60 & kill $!")
		for _, script := range []string{"kill %d", "cat /proc/%d/environ", "cat /proc/%d/cmdline", "renice -n 5 -p %d"} {
			want(t, c, false, fmt.Sprintf(script, other.Process.Pid))
		}
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestNothingOutlivesACommand(t *testing.T) {
	c := confined(t)
	const daemon = "read pid < <(setsid sh -c 'echo $$; exec sleep 60 >/dev/null 2>&1' &); echo $pid"
	for _, script := range []string{daemon, "set -m; " + daemon + "; sleep 60"} {
		ctx, stop := context.WithCancel(t.Context())
		var pid int
		c.Script, c.Output = script, writerFunc(func(p []byte) {
			pid, _ = strconv.Atoi(strings.TrimSpace(string(p)))
			if script != daemon {
				stop()
			}
		})
		_, err := Run(ctx, c)
		stop()
		check(t, err)
		if pid == 0 || !ends(pid) {
			t.Errorf("%s: process %d lives on", script, pid)
		}
	}
}

// ends gives the kernel a moment to tear a process down.
func ends(pid int) bool {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	for {
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 5000); !errors.Is(err, unix.EINTR) {
			return n == 1
		}
	}
}
