//go:build real && linux

package test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const isolatedVariable = "TRIGGERFISH_TEST_ISOLATED"

// isolated reports whether the network is only loopback. If not, it runs the
// test again in a namespace where it is, and takes on that result.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		interfaces, err := net.Interfaces()
		check(t, err)
		for _, one := range interfaces {
			if one.Flags&net.FlagUp != 0 && one.Flags&net.FlagLoopback == 0 {
				t.Fatalf("%s leads out of the namespace", one.Name)
			}
		}
		return true
	}
	t.Parallel()
	harness.Program("tfctl") // so that a cached result ends with a change to the programs
	cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
		os.Args[0], "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("in the namespace: %v\n%s", err, out)
	}
	return false
}

// watcher records each address that programs, and all that they start, connect or send to.
type watcher struct {
	t      *testing.T
	home   *harness.Home
	traces string
}

func (w watcher) command(program string, args ...string) *exec.Cmd {
	trace, err := os.CreateTemp(w.traces, "")
	check(w.t, err)
	check(w.t, trace.Close())
	cmd := exec.CommandContext(harness.Deadline(w.t), "strace", slices.Concat(
		[]string{"-f", "-qq", "-s0", "--trace=connect,sendto,sendmsg,sendmmsg", "-o", trace.Name(), program}, args)...)
	cmd.Dir, cmd.Env = w.home.Path(), w.home.Env
	return cmd
}

func (w watcher) run(program string, args ...string) string {
	w.t.Helper()
	out, err := w.command(program, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

var tracedIPv4 = regexp.MustCompile(`^AF_INET, sin_port=htons\((\d+)\), sin_addr=inet_addr\("(.*)"\)$`)

// addressed has IPv4 addresses as host:port, and any other, such as a resolver's Unix socket, as strace wrote it.
func (w watcher) addressed() []string {
	traces, err := filepath.Glob(filepath.Join(w.traces, "*"))
	check(w.t, err)
	seen := map[string]bool{}
	for _, trace := range traces {
		for _, address := range captures(`\{sa_family=([^}]*)\}`, w.home.Read(trace)) {
			seen[tracedIPv4.ReplaceAllString(address, "$2:$1")] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func (w watcher) wantAddressed(want ...string) {
	w.t.Helper()
	slices.Sort(want)
	if got := w.addressed(); !slices.Equal(got, want) {
		w.t.Errorf("the programs addressed %q; want only %q", got, want)
	}
}

func TestQuietDefaultRunReachesOnlyWhatIsConfigured(t *testing.T) {
	if !isolated(t) {
		return
	}
	model, tfctl := fakemodel.Start(t, obedient), harness.Program("tfctl")
	home := harness.New(t, harness.ModelConfig(model.URL))
	w := watcher{t, home, t.TempDir()}

	start := w.command(tfctl, "start") // strace stays for as long as the daemon does
	check(t, start.Start())
	harness.Eventually(t, "the daemon to start", func() bool { return home.Address() != "" && strings.Contains(home.Log(), "started") })
	gateway := home.Address()
	wantPrinted(t, w.run(tfctl, "status"), "fake-model")
	wantPrinted(t, w.run(tfctl, "ask", cronCreate("task", "brief me")), "Scheduled")
	wantPrinted(t, w.run(tfctl, "run-triggers", cronJobs(home)[0].ID), "reported", "brief me")
	w.run(tfctl, "skill", "list")
	loadTidepool(t, home)
	w.run(tfctl, "stop")
	check(t, start.Wait())

	// Only the daemon calls the model, so this also shows that it was watched.
	endpoint, err := url.Parse(model.URL)
	check(t, err)
	w.wantAddressed(gateway, endpoint.Host)
}

// loadTidepool signs in and fetches the page with the files that it names.
func loadTidepool(t *testing.T, home *harness.Home) {
	origin, ticket := tidepoolLink(t, home)
	if signIn(t, origin, ticket) == "" {
		t.Fatal("Tidepool refused its own link")
	}
	fetch := func(ctx context.Context, path string) string {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/"+strings.TrimPrefix(path, "/"), http.NoBody)
		check(t, err)
		response, err := hookClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("Tidepool's %q: %s (%v)", path, response.Status, err)
		}
		return string(body)
	}
	files := captures(`(?:src|href)="([^"#][^"]*)"`, fetch(t.Context(), ""))
	if len(files) == 0 {
		t.Fatal("the page names no script or style")
	}
	for _, file := range files {
		if strings.HasPrefix(file, "data:") {
			continue
		}
		if strings.Contains(file, "//") {
			t.Fatalf("the page names %s", file)
		}
		fetch(t.Context(), file)
	}
}

func TestQuietWatcherSeesAChildsConnectionAndDatagram(t *testing.T) {
	if !isolated(t) {
		return
	}
	stream, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer stream.Close()
	datagrams, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 2)})
	check(t, err)
	defer datagrams.Close()

	w := watcher{t, harness.New(t, ""), t.TempDir()}
	path := func(a net.Addr) string { return "/dev/" + a.Network() + "/" + strings.Replace(a.String(), ":", "/", 1) }
	w.home.Env = append(w.home.Env, "SHELL=/bin/sh") // or bash asks the name service for it
	w.run("bash", "--norc", "-c", fmt.Sprintf("(echo >%s) && (echo >%s)", path(stream.Addr()), path(datagrams.LocalAddr())))
	w.wantAddressed(stream.Addr().String(), datagrams.LocalAddr().String())
}
