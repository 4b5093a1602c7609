//go:build real

package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"triggerfish/test/browser"
	"triggerfish/test/fakechat/webchat"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const webChatMarkdown = "\n\nWe are open **every day**:\n\n- Weekdays, 9 to 18\n- Weekends, [by booking](https://shop.example/book)\n\n" +
	"```\nbook --day saturday --people 4 --note 'a line that is too long for a phone'\n```\n\n" +
	"![map](https://shop.example/map.png) <img src=x>"

func startWebChat(t *testing.T, origins string) (home *harness.Home, model *fakemodel.Server, url string) {
	model = fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Say("heard: " + r.LastUser() + webChatMarkdown)
	})
	site := webchat.Start(t)
	channels := fmt.Sprintf("channels:\n  webchat: {%s, allowedOrigins: [%s]}\n", site.Settings(), origins)
	home = harness.New(t, harness.ModelConfig(model.URL)+channels).Start()
	harness.Eventually(t, "WebChat to listen", func() bool {
		response, err := http.Get(site.URL())
		return err == nil && response.Body.Close() == nil
	})
	return home, model, site.URL()
}

func TestWebChatPageInChromium(t *testing.T) {
	home, model, url := startWebChat(t, "")
	tab := browser.Open(t)
	shows := func(classes string) {
		t.Helper()
		tab.Await(fmt.Sprintf(`[...document.querySelectorAll("#log > *")].map(e => e.className).join() == %q`, classes))
	}
	tab.Resize(1000, 640, "light")
	tab.Do(chromedp.Navigate(url), chromedp.KeyEvent("When are you <b>open</b>?"+kb.Enter))
	shows("user,assistant")
	tab.Await(`document.querySelector(".assistant strong") && !document.querySelector("#log b, #log img")`)
	tab.Await(`document.querySelector("textarea").value == ""`)
	tab.Screenshot("desktop")

	tab.Resize(360, 700, "dark")
	tab.Do(chromedp.Reload())
	shows("user,assistant")
	tab.Await(`document.documentElement.scrollWidth <= 360 && log.scrollWidth <= 360`)

	tab.ExpectOutages()
	home.Kill()
	tab.Await(`document.querySelector("#status").textContent == "Reconnecting…"`)
	tab.Do(chromedp.KeyEvent("Still there?" + kb.Enter))
	shows("user,assistant,user pending")
	tab.Screenshot("phone")
	home.Start()
	shows("user,assistant,user,assistant")
	if requests := model.Requests(); len(requests) != 2 || len(requests[1].Messages) != 3 {
		t.Errorf("the model was asked %d times, want twice in one conversation", len(requests))
	}

	tab.Do(chromedp.Evaluate[chromedp.Void](`localStorage.clear()`), chromedp.Reload())
	tab.Await(`document.querySelector("#status.online")`)
	tab.Do(chromedp.KeyEvent("I am new" + kb.Enter))
	shows("user,assistant")
}

func TestWebChatWidgetInChromium(t *testing.T) {
	shop := httptest.NewUnstartedServer(nil)
	_, model, url := startWebChat(t, fmt.Sprintf("%q", "http://"+shop.Listener.Addr().String()))
	shop.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; img-src 'self'; script-src %s; frame-src %[1]s", url))
		fmt.Fprintf(w, `<!doctype html><h1>A shop</h1><script src="%s/widget.js" async></script>`, url)
	})
	shop.Start()
	t.Cleanup(shop.Close)

	const widget = `document.querySelector("triggerfish-chat")?.shadowRoot`
	tab := browser.Open(t)
	ask := func(text string, earlier int) {
		t.Helper()
		tab.Await(widget + `.activeElement?.matches("iframe[data-loaded]")`)
		tab.Do(chromedp.KeyEvent(text + kb.Enter))
		harness.Eventually(t, "the model to hear "+text, func() bool { return len(model.Requests()) > earlier })
		if got := model.Requests()[earlier]; !strings.Contains(got.LastUser(), text) || len(got.Messages) != 2*earlier+1 {
			t.Fatalf("the model heard %+v", got.Messages)
		}
	}
	tab.Resize(900, 720, "light")
	for earlier, text := range []string{"Hello", "Back after a reload"} {
		tab.Do(chromedp.Navigate(shop.URL))
		tab.Await(widget)
		tab.Do(chromedp.KeyEvent(kb.Tab + kb.Enter))
		ask(text, earlier)
	}
	tab.Screenshot("widget")
	tab.Do(chromedp.KeyEvent(kb.Escape))
	tab.Await(widget + `.querySelector("iframe").hidden && ` + widget + `.activeElement?.matches("button")`)
	tab.Do(chromedp.KeyEvent(kb.Enter))
	ask("Opened again", 2)
}
