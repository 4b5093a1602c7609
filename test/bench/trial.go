package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	stallLimit  = 15 * time.Second // without an answer
	outputShown = 2000             // bytes of a failed agent's output
)

// trial is one run of a workload: a new home, model and process.
type trial struct {
	ctx     context.Context // ends with the process, or when it stalls
	cancel  context.CancelFunc
	stall   *time.Timer
	agent   agent
	site    site
	model   *model
	phone   *phone // nil unless the workload has a bot
	cmd     *exec.Cmd
	kill    func() error // says how the process ended
	output  bytes.Buffer
	process process
	started time.Time
	serial  atomic.Int64
}

func runTrial(a agent, dir string, w workload) ([]float64, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	t := &trial{ctx: ctx, cancel: cancel, agent: a, model: new(model), stall: time.AfterFunc(stallLimit, cancel)}
	defer t.stall.Stop()
	server := httptest.NewServer(t.model)
	defer server.Close()
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp(dir, "bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	t.site = site{home: home, port: port, modelURL: server.URL + "/v1", config: w.config}
	if w.telegram {
		t.phone = newPhone()
		defer t.phone.Close()
		t.site.telegramURL = t.phone.URL
	}

	cmd, err := a.install(ctx, t.site)
	if err == nil && w.slowDisk {
		err = slowSyncs(cmd)
	}
	if err != nil {
		return nil, err
	}
	if err := t.start(cmd); err != nil {
		return nil, err
	}
	var figures []float64
	if err = t.awaitGateway(); err == nil {
		figures, err = w.measure(t)
	}
	cancel()
	if exit := t.kill(); err != nil {
		t.output.Next(max(t.output.Len()-outputShown, 0))
		return nil, fmt.Errorf("%w (the process: %w)\n%s", err, exit, &t.output)
	}
	return figures, nil
}

// start runs the agent. If it ends by itself, so does the trial.
func (t *trial) start(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &t.output, &t.output, time.Second
	t.started = time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	t.cmd, t.process = cmd, process(cmd.Process.Pid)
	var killed atomic.Bool
	wait := sync.OnceValue(cmd.Wait)
	t.kill = func() error {
		killed.Store(true)
		_ = cmd.Process.Kill() // it may have ended
		return wait()
	}
	go func() {
		if _ = wait(); !killed.Load() {
			t.cancel()
		}
	}()
	return nil
}

// crash kills the agent outright, and starts it again in the same home.
func (t *trial) crash() error {
	_ = t.kill()
	again := t.site.command(t.ctx, t.cmd.Path, t.cmd.Args[1:]...)
	again.Env = t.cmd.Env
	return t.start(again)
}

// awaitGateway returns once a conversation can be opened.
func (t *trial) awaitGateway() error {
	for {
		if _, err := t.open(1); err == nil || t.ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
