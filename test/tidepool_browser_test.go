//go:build real

package test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"triggerfish/messages"
	"triggerfish/test/browser"
	"triggerfish/test/harness"
)

// openTidepool returns a browser that is signed in, at the chat.
func openTidepool(t testing.TB, home *harness.Home) *browser.Tab {
	t.Helper()
	tab := browser.Open(t)
	tab.Resize(1280, 800, "light")
	tab.Do(chromedp.Navigate(call(t, home, messages.OpenTidepool, messages.None{}).URL))
	tab.Await(`document.querySelector(".screen > *")`)
	return tab
}
