package harness

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// daemon is a triggerfishd that Start ran.
type daemon struct {
	cmd     *exec.Cmd
	address string
	exited  chan struct{}
}

func (d *daemon) running() bool {
	if d == nil {
		return false
	}
	select {
	case <-d.exited:
		return false
	default:
		return true
	}
}

// The client uses no proxy, and keeps no connection open against a shutdown.
var client = &http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// Start runs the daemon and waits until it accepts messages. It returns h.
func (h *Home) Start() *Home {
	h.t.Helper()
	if h.daemon.running() {
		h.t.Fatal("the daemon is already running")
	}
	// A killed daemon's port may be another test's by now.
	h.check(os.RemoveAll(h.Dir.GatewayAddress()))
	output, err := os.OpenFile(h.outputFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	h.check(err)
	defer output.Close()

	d := &daemon{cmd: h.Command(context.Background(), "triggerfishd"), exited: make(chan struct{})}
	d.cmd.Stdout, d.cmd.Stderr = output, output
	h.check(d.cmd.Start())
	h.daemon = d
	go func() {
		_ = d.cmd.Wait() // the outcome is in ProcessState
		close(d.exited)
	}()
	Eventually(h.t, "the daemon to start", func() bool {
		if !d.running() {
			h.t.Fatalf("the daemon ended as it started: %v", d.cmd.ProcessState)
		}
		if d.address = h.Address(); d.address == "" {
			return false
		}
		status, _, err := h.get("/healthz", nil)
		return err == nil && status == http.StatusOK
	})
	return h
}

// Kill ends the daemon that Start ran, as kill -9 does.
func (h *Home) Kill() {
	h.t.Helper()
	h.signal(os.Kill)
}

// Stop asks the daemon that Start ran to shut down, and expects a clean exit.
func (h *Home) Stop() {
	h.t.Helper()
	h.signal(syscall.SIGTERM)
	if state := h.daemon.cmd.ProcessState; !state.Success() {
		h.t.Fatalf("the daemon did not stop cleanly: %v", state)
	}
}

func (h *Home) signal(signal os.Signal) {
	h.t.Helper()
	if !h.daemon.running() {
		h.t.Fatal("the daemon is not running")
	}
	h.check(h.daemon.cmd.Process.Signal(signal))
	select {
	case <-h.daemon.exited:
	case <-time.After(Patience):
		h.t.Fatalf("the daemon outlived signal %q by %v", signal, Patience)
	}
}

// endDaemons ends the daemon that Start ran, and one that tfctl started.
func (h *Home) endDaemons() {
	if h.daemon.running() {
		_ = h.daemon.cmd.Process.Kill() // fails only if it has just ended
		<-h.daemon.exited
	}
	if address := h.Address(); address != "" && (h.daemon == nil || address != h.daemon.address) {
		if _, stderr, code := h.Ctl("stop"); code != 0 {
			h.t.Logf("tfctl stop, at clean-up: %s", stderr)
		}
	}
}

func (h *Home) outputFile() string { return filepath.Join(h.scratch, "daemon.out") }

// Address is the gateway's host:port, or empty before a daemon has listened.
func (h *Home) Address() string { return strings.TrimSpace(readIfPresent(h.Dir.GatewayAddress())) }

// Token is the token that opens the gateway.
func (h *Home) Token() string {
	h.t.Helper()
	return strings.TrimSpace(h.Read(h.Dir.GatewayToken()))
}

// MetricsToken is the token that opens only /metrics.
func (h *Home) MetricsToken() string {
	h.t.Helper()
	return strings.TrimSpace(h.Read(h.Dir.MetricsToken()))
}

// Bearer is a header that presents token.
func Bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// Get requests a path of the gateway with just that header, which may set Host.
func (h *Home) Get(path string, header http.Header) (status int, body string) {
	h.t.Helper()
	status, body, err := h.get(path, header)
	h.check(err)
	return status, body
}

func (h *Home) get(path string, header http.Header) (status int, body string, err error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+h.Address()+path, http.NoBody)
	if err != nil {
		return 0, "", err
	}
	if header != nil {
		request.Header, request.Host = header, header.Get("Host")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusSwitchingProtocols {
		return response.StatusCode, "", nil
	}
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// Metrics is the text of /metrics.
func (h *Home) Metrics() string {
	h.t.Helper()
	status, body := h.Get("/metrics", Bearer(h.MetricsToken()))
	if status != http.StatusOK {
		h.t.Fatalf("/metrics answered %d: %s", status, body)
	}
	return body
}
