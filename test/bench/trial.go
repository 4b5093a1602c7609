package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/signal"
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
	stall   *time.Timer
	agent   agent
	site    site
	model   *model
	process process
	started time.Time
	serial  atomic.Int64
}

func runTrial(a agent, dir string, measure func(*trial) ([]float64, error)) ([]float64, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	t := &trial{ctx: ctx, agent: a, model: new(model), stall: time.AfterFunc(stallLimit, cancel)}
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
	t.site = site{home: home, port: port, modelURL: server.URL + "/v1"}

	cmd, err := a.install(ctx, t.site)
	if err != nil {
		return nil, err
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	t.started = time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.process = process(cmd.Process.Pid)
	ended := make(chan error)
	go func() {
		err := cmd.Wait()
		cancel()
		ended <- err
	}()

	var figures []float64
	if err = t.awaitGateway(); err == nil {
		figures, err = measure(t)
	}
	cancel()
	if exit := <-ended; err != nil {
		output.Next(max(output.Len()-outputShown, 0))
		return nil, fmt.Errorf("%w (the process: %w)\n%s", err, exit, &output)
	}
	return figures, nil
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
