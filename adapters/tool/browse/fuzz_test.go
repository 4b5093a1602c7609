package browse

import (
	"net/http"
	"net/url"
	"testing"

	"triggerfish/adapters/web"
)

func FuzzPageIsTextOfBoundedSize(f *testing.F) {
	f.Add("text/html", []byte("<title>a</title><base href=/b/><blockquote><li><a href=c>d</a><table><td colspan=99>e<script>f"))
	f.Add("text/plain; charset=utf-16", []byte("\xff\xfea\x00"))
	f.Fuzz(func(t *testing.T, contentType string, body []byte) {
		response := web.Response{Header: http.Header{"Content-Type": {contentType}}, Body: body}
		text, err := render(response, &url.URL{Scheme: "https", Host: "example.com"}, false)
		if err == nil && (text == "" || len(text) > 1000*(len(body)+1)) {
			t.Errorf("%d bytes became %d", len(body), len(text))
		}
	})
}
