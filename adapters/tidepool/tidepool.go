// Package tidepool holds the owner's page. It is a client of the gateway like any other.
package tidepool

import (
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"slices"
	"strings"
)

//go:embed page
var files embed.FS

// policy lets nothing leave for another host, and no script run but the page's
// own. The model's HTML inherits it, and needs its inline styles.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Page serves the page's files.
func Page() http.Handler {
	page, _ := fs.Sub(files, "page") // it fails only for an invalid name
	serve, preload := http.FileServerFS(page), preloads(page)
	version := `"` + rand.Text() + `"` // the files cannot change while this process runs
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", version)
		if r.URL.Path == "/" {
			header.Set("Link", preload)
		}
		serve.ServeHTTP(w, r)
	})
}

// preloads names the chat's modules, which a browser would otherwise find one import at a time.
func preloads(page fs.FS) string {
	shared, _ := fs.Glob(page, "*.js") // it fails only for an invalid pattern
	chat, _ := fs.Glob(page, "chat/*.js")
	var links []string
	for _, name := range slices.Concat(shared, chat, []string{"screens/chat.js"}) {
		links = append(links, "</"+name+">; rel=modulepreload")
	}
	return strings.Join(links, ", ")
}
