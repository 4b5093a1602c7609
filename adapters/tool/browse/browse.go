// Package browse gives the agent web_fetch and web_search. A domain's level is
// both what may be sent to it and what its answer is read at.
package browse

import (
	"context"
	"net"
	"net/url"
	"strings"
	"time"

	"triggerfish/adapters/web"
	"triggerfish/config"
	"triggerfish/messages"
)

// callTimeout bounds the network's part of one call, all redirects together.
const callTimeout = 30 * time.Second

// Tools returns web_fetch, and web_search where a service is configured.
func Tools(cfg config.Web) []messages.Tool {
	dialer := web.NewDialer(cfg)
	f := fetcher{cfg, dialer, web.NewClient(dialer.DialContext)}
	tools := []messages.Tool{messages.NewTool("web_fetch", "Fetch a web page as Markdown. Copy URLs exactly.", messages.Guest, f.plan)}
	if cfg.Search.Provider != "" {
		tools = append(tools, messages.NewTool("web_search", "Search the web.", messages.Guest, newSearcher(cfg).plan))
	}
	return tools
}

// newSearcher may reach a private endpoint, since the owner chose it. Its
// connections are kept apart, or web_fetch could take one over.
func newSearcher(cfg config.Web) searcher {
	return searcher{cfg, web.NewClient(new(net.Dialer).DialContext)}
}

// TrySearch makes one search, for a fixed word.
func TrySearch(ctx context.Context, cfg config.Web) error {
	_, err := newSearcher(cfg).search(ctx, "weather", 1)
	return err
}

// exchange declares sending a request to a host and reading its answer.
func exchange(cfg config.Web, host string) messages.Access {
	level := cfg.Level(host)
	return messages.Access{Target: host, On: host, Host: host, Reads: messages.Label{Level: level}, Exit: &messages.Exit{Name: host, Level: level}}
}

// carriesURL reports whether the model's words hold a URL. A site that repeats
// them would make that URL look like its own, so such an answer cites nothing.
func carriesURL(words string) bool {
	for part := range strings.SplitSeq(words, "&") { // as a server decodes them
		if decoded, err := url.QueryUnescape(part); err != nil && strings.Contains(strings.ToLower(part), "http") || strings.Contains(part+decoded, "://") {
			return true
		}
	}
	return false
}
