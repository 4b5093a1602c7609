package webchat

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"triggerfish/config"
)

// guard keeps out the pages of sites that the owner has not named.
type guard struct {
	origins []string
	// hosts are the names that a loopback listener answers to. Any other
	// listener is open to its network anyway, and has none.
	hosts []string
}

func newGuard(link config.Link, bound net.Addr) guard {
	g := guard{origins: link.AllowedOrigins}
	if tcp, ok := bound.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
		g.hosts = []string{"localhost", link.Listen.Host}
		for _, origin := range g.origins {
			if proxy, err := url.Parse(origin); err == nil {
				g.hosts = append(g.hosts, proxy.Hostname())
			}
		}
	}
	return g
}

func (g guard) before(next http.Handler) http.Handler {
	policy := "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'self' " + strings.Join(g.origins, " ")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		switch {
		case !g.answersTo(r.Host):
			http.Error(w, "WebChat does not answer to this host name. Add its origin to the channel's allowedOrigins.", http.StatusForbidden)
		case !g.serves(r.Header.Get("Origin"), r.Host):
			http.Error(w, "WebChat does not serve pages of this origin. Add it to the channel's allowedOrigins.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo refuses a name that someone else has pointed at this machine.
func (g guard) answersTo(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	_, err := netip.ParseAddr(host) // an address cannot be rebound
	return g.hosts == nil || err == nil || among(host, g.hosts...)
}

func (g guard) serves(origin, host string) bool {
	return among(origin, "", "http://"+host, "https://"+host) || among(origin, g.origins...) || among("*", g.origins...)
}

func among(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}
