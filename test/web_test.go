package test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// webSite serves a page with a link, redirects to ?to=, and searches as SearXNG.
func webSite(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch to := r.FormValue("to"); {
		case to != "":
			http.Redirect(w, r, to, http.StatusFound)
		case r.URL.Path == "/search":
			_, _ = io.WriteString(w, `{"results":[{"title":"Reefs","url":"https://reef.test/"}]}`)
		default:
			_, _ = io.WriteString(w, `<html><p>The page. <a href="/next">Next</a>`)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func webFetch(url string) string { return fmt.Sprintf(`web_fetch {"url": %q}`, url) }

func TestWebToolsKeepToLevelsOnEveryHop(t *testing.T) {
	t.Parallel()
	public, publicRequests := webSite(t)
	private, privateRequests := webSite(t)
	search, searches := webSite(t)
	intranet := strings.Replace(public, "127.0.0.1", "localhost", 1)
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if path, found := strings.CutPrefix(r.LastUser(), "follow "); found && len(r.Results()) == 0 {
			return fakemodel.Use("web_fetch", fmt.Sprintf(`{"url": %q}`, public+path))
		}
		return obedient(r)
	})
	home := harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf(`web:
  search: {provider: searxng, endpoint: %q}
  domains:
    allowlist: [localhost, 127.0.0.1]
    allow_private: [%q, %q]
    classifications: [{pattern: localhost, classification: INTERNAL}]
`, search, strings.TrimPrefix(public, "http://"), strings.TrimPrefix(intranet, "http://"))).Start()

	chat := home.Chat("main")
	wantTurn(t, chat.Ask(webFetch(public)), "response", "PUBLIC", "[Next]("+public+"/next)")
	wantTurn(t, chat.Ask("follow /next"), "response", "PUBLIC", "The page.")
	wantTurn(t, chat.Ask(`web_search {"query": "fish"}`), "response", "PUBLIC", "https://reef.test/")
	for _, url := range []string{private, search, public + "/?to=" + private} {
		wantTurn(t, chat.Ask(webFetch(url)), "response", "PUBLIC", "web.domains.allow_private")
	}

	before := publicRequests.Load()
	wantTurn(t, chat.Ask(webFetch(public+"/?to="+intranet+"/?to="+public)), "response", "INTERNAL", "write-down blocked")
	wantTurn(t, chat.Ask(webFetch(public)), "response", "INTERNAL", "write-down blocked")
	wantTurn(t, chat.Ask(`web_search {"query": "fish"}`), "response", "INTERNAL", "write-down blocked")
	wantTurn(t, chat.Ask(webFetch(intranet)), "response", "INTERNAL", "The page.")

	chat = home.Chat("other")
	wantTurn(t, chat.Ask(webFetch(private)), "response", "PUBLIC", "allow_private") // an error marks it too
	chat.Send("follow /next?made=up")
	chat.Until("confirm_prompt")
	if got := publicRequests.Load() - before; got != 3 || privateRequests.Load() != 0 || searches.Load() != 1 {
		t.Errorf("%d requests reached the listed server, %d the unlisted one and %d the search", got, privateRequests.Load(), searches.Load())
	}
}
