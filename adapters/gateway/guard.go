package gateway

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"triggerfish/config"
)

// guard knows who may come in.
type guard struct {
	host                       string
	gatewayToken, metricsToken string
}

func newGuard(dir config.Dir, host string) (g guard, err error) {
	g.host = host
	if g.gatewayToken, err = loadToken(dir.GatewayToken()); err != nil {
		return g, err
	}
	g.metricsToken, err = loadToken(dir.MetricsToken())
	return g, err
}

// loadToken reads a token, or makes one where the file is missing or empty.
func loadToken(path string) (string, error) {
	token, err := config.ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("cannot read a token: %w. Delete the file to have a new one made", err)
	}
	if token = strings.TrimSpace(token); token != "" {
		return token, nil
	}
	token = rand.Text()
	return token, writePrivate(path, token)
}

func writePrivate(path, content string) error {
	if err := config.WriteFile(path, []byte(content)); err != nil {
		return fmt.Errorf("cannot write %s: %w. Check the folder's permissions and the free space", path, err)
	}
	return nil
}

// local refuses what a web page could send: a request from another origin, or
// one to a name that its owner has pointed at this machine.
func (g guard) local(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !g.knows(r.Host):
			http.Error(w, "The gateway does not answer to this host name. Use its IP address, localhost, or the name in gateway.host.", http.StatusForbidden)
		case !sameOrigin(r):
			http.Error(w, "The gateway does not serve pages of another origin. Connect without an Origin header.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g guard) knows(hostport string) bool {
	host := (&url.URL{Host: hostport}).Hostname()
	_, err := netip.ParseAddr(host) // an address cannot be rebound
	return err == nil || strings.EqualFold(host, "localhost") || strings.EqualFold(host, g.host)
}

func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
}

// bearing lets through the requests that bear one of the tokens.
func bearing(next http.HandlerFunc, tokens ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		for _, token := range tokens {
			if strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(token)) == 1 {
				next(w, r)
				return
			}
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `The token is missing or wrong. Send "Authorization: Bearer TOKEN" with the contents of data/gateway.token.`, http.StatusUnauthorized)
	}
}
