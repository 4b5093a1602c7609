//go:build real

// Package browser drives headless Chromium. A test fails if its page logs an
// error, breaks its content policy or asks anything of a host that is not loopback.
package browser

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"triggerfish/test/harness"
)

// Tab is the one tab of a browser with an empty profile.
type Tab struct {
	t       testing.TB
	ctx     context.Context
	outages atomic.Bool
}

// Open starts a browser, found on PATH, that ends with the test.
func Open(t testing.TB) *Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium will not start as root otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	)
	allocator, endBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	tab := &Tab{t: t, ctx: ctx}
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		endBrowser()
		watching.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("Chromium did not start: %v", err)
	}
	watching.Go(each(chromedp.Console(ctx), tab.checkConsole))
	watching.Go(each(chromedp.Events(ctx, network.RequestWillBeSent), func(e network.EventRequestWillBeSent) { tab.checkLocal(e.Request.URL) }))
	watching.Go(each(chromedp.Events(ctx, network.WebSocketCreated), func(e network.EventWebSocketCreated) { tab.checkLocal(e.URL) }))
	return tab
}

func each[E any](events func(func(E, error) bool), check func(E)) func() {
	return func() {
		for event, err := range events {
			if err != nil {
				return
			}
			check(event)
		}
	}
}

func (b *Tab) checkConsole(m chromedp.ConsoleMessage) {
	excused := b.outages.Load() && m.Source == "network"
	if (m.IsException() || m.Type == "error") && !excused {
		b.t.Errorf("the console says: %s", m)
	}
}

func (b *Tab) checkLocal(address string) {
	if u, err := url.Parse(address); err != nil || !slices.Contains([]string{"", "127.0.0.1", "localhost"}, u.Hostname()) {
		b.t.Errorf("the page asked for %s", address)
	}
}

// ExpectOutages lets connections fail from now on.
func (b *Tab) ExpectOutages() { b.outages.Store(true) }

func run[T any](b *Tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// Do runs steps in order.
func (b *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

// Await waits until a JavaScript expression is truthy.
func (b *Tab) Await(expression string) {
	b.t.Helper()
	harness.Eventually(b.t, expression, func() bool { return run(b, chromedp.Evaluate[bool]("Boolean("+expression+")")) })
}

// Resize sets the viewport, and the colour scheme: "light" or "dark".
func (b *Tab) Resize(width, height int64, scheme string) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(width, height), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		return err
	}))
}

// Screenshot saves a picture among the test's artifacts, which `go test -artifacts` keeps.
func (b *Tab) Screenshot(name string) {
	b.t.Helper()
	path := filepath.Join(b.t.ArtifactDir(), name+".png")
	if err := os.WriteFile(path, run(b, chromedp.CaptureScreenshot()), 0o600); err != nil {
		b.t.Fatal(err)
	}
}
