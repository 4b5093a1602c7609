package browse

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"triggerfish/adapters/web"
	"triggerfish/config"
	"triggerfish/messages"
)

// call runs the last tool that the config offers, against a loopback server.
func call(ctx context.Context, t *testing.T, search, args string, handler http.HandlerFunc) (messages.Result, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	section := "web: {search: {" + search + "}, domains: {allowlist: 127.0.0.1, allow_private: 127.0.0.1}}"
	cfg, err := config.Parse("/data", []byte("models: {primary: local/m}\n"+strings.ReplaceAll(section, "SERVER", server.URL)), nil)
	if err != nil {
		t.Fatal(err)
	}
	tools := Tools(cfg.Web)
	plan, err := tools[len(tools)-1].Plan(ctx, messages.Caller{Judge: func(messages.Access) error { return nil }}, strings.ReplaceAll(args, "SERVER", server.URL))
	if err != nil {
		return messages.Result{}, err
	}
	result, err := plan.Run(ctx)
	if !result.Label.Untrusted {
		t.Errorf("%s gave a trusted result", args)
	}
	return result, err
}

func serve(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func redirect(to string) http.HandlerFunc {
	return http.RedirectHandler(to, http.StatusFound).ServeHTTP
}

func article(paragraphs int) string {
	return `<title>Reefs</title><nav><a href="/shop">Shop</a></nav><article>` +
		strings.Repeat(`<p>`+strings.Repeat("Triggerfish guard their nests, and chase divers away. ", 8)+`<a href="fins">Fins</a></p>`, paragraphs)
}

func TestPages(t *testing.T) {
	bomb := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Encoding", "gzip")
		for z, err := gzip.NewWriter(w), error(nil); err == nil; err = z.Flush() {
			_, _ = io.WriteString(z, strings.Repeat("a", 1<<20))
		}
	}
	for name, c := range map[string]struct {
		handler   http.HandlerFunc
		want, not string
	}{
		"article":      {serve("text/html", article(5)), "/docs/fins)", "Shop"},
		"index":        {serve("text/html", `<base href="https://a.test/b/"><a href="c">C</a><a href="#top">Top</a>`), "[C](https://a.test/b/c)Top", "#top"},
		"table":        {serve("text/html", `<table><tr><th>a<th>b<tr><td>1<td>2</table>`), "| 1 | 2 |", "<"},
		"shift_jis":    {serve("text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b"), "日本", "<"},
		"latin-1":      {serve("text/plain; charset=ISO-8859-1", "caf\xe9"), "café", "<"},
		"json":         {serve("application/json", strings.Repeat(" ", 2000)+`{"a_b":"<é>"}`), `{"a_b":"<é>"}`, `\`},
		"binary":       {serve("application/pdf", "%PDF-1.7"), "only text", "1.7"},
		"empty":        {serve("text/html", "<script>go()</script>"), "no text", "go()"},
		"too deep":     {serve("text/html", strings.Repeat("<div>", 1000)), "mode raw", "<"},
		"deep":         {serve("text/html", strings.Repeat("<blockquote>", 400)+"words"), "words", strings.Repeat("> ", 9)},
		"endless bomb": {bomb, "over 5 MiB", "<"},
		"missing":      {http.NotFound, "404 Not Found", "<"},
		"loop":         {redirect("/again"), "more than 10", "<"},
		"to a file":    {redirect("file:///nothing"), "only a whole http", "<"},
	} {
		result, err := call(t.Context(), t, "", `{"url":"SERVER/docs/page"}`, c.handler)
		if err != nil {
			result.Text = err.Error()
		}
		if got := result.Text; !strings.Contains(got, c.want) || strings.Contains(got, c.not) {
			t.Errorf("%s: got %.300q", name, got)
		}
	}
}

func TestARequestCarriesOnlyItsURL(t *testing.T) {
	result, err := call(t.Context(), t, "", `{"url":"SERVER/?q=https%3A%2F%2Fa.test%2Fsecret","mode":"raw"}`, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Header().Set("Set-Cookie", "a=b")
			redirect("/next")(w, r)
			return
		}
		serve("text/html", "<p>"+r.Referer()+r.Header.Get("Cookie"))(w, r)
	})
	if err != nil || result.Text != "<p>" || result.Citable {
		t.Errorf("got %+v, %v", result, err)
	}
	for _, args := range []string{`{"url":"http://a:b@127.0.0.1/"}`, `{"url":"ftp://127.0.0.1/"}`, `{"url":"/a"}`, `{"url":"SERVER","mode":"pdf"}`} {
		if result, err := call(t.Context(), t, "", args, serve("text/plain", "a")); err == nil || result.Label.Untrusted {
			t.Errorf("%s was run", args)
		}
	}
}

func TestASilentServerIsLeft(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := call(ctx, t, "", `{"url":"SERVER"}`, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}); err == nil {
		t.Error("no error")
	}
}

func TestSearch(t *testing.T) {
	const brave, searxng = "provider: brave, api_key: k, endpoint: 'SERVER'", "provider: SearXNG, endpoint: 'SERVER/search/'"
	const want = "1. A & B\nhttps://a.test/\nwords"
	services := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.String() + r.Header.Get("X-Subscription-Token") {
		case "/res/v1/web/search?count=1&q=a%26b&result_filter=web&text_decorations=falsek":
			serve("application/json", `{"web":{"results":[{"title":"A &amp; B","url":"https://a.test/","description":"words"}]}}`)(w, r)
		case "/search?format=json&q=a%26b":
			serve("application/json", `{"results":[{"title":"A & B","url":"https://a.test/","content":"words"},{"title":"more"}]}`)(w, r)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}
	for search, advice := range map[string]string{brave: "web.search.api_key", searxng: "search.formats"} {
		if result, err := call(t.Context(), t, search, `{"query":"a&b","max_results":1}`, services); err != nil || result.Text != want || !result.Citable {
			t.Errorf("%s: got %+v, %v", search, result, err)
		}
		if _, err := call(t.Context(), t, search, `{"query":"other"}`, services); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: got %v", search, err)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	for _, c := range []struct{ name, page string }{
		{"article-50KB", article(100)},
		{"article-500KB", article(1000)},
		{"article-5MB", article(10_000)},
		{"nested", strings.Repeat(strings.Repeat("<div>", 400)+article(1)+strings.Repeat("</div>", 400), 500)},
		{"quoted", strings.Repeat("<blockquote>", 400) + strings.Repeat("a<br>", 500_000)},
		{"spans", "<table>" + strings.Repeat("<tr><td colspan=999999 rowspan=9>a", 20_000)},
		{"links", strings.Repeat(`<a href="a">a</a> `, 200_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			response := web.Response{Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(c.page)}
			for b.Loop() {
				if _, err := render(response, &url.URL{Scheme: "https", Host: "a.test"}, false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
