package gateway

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	ticketLasts = 2 * time.Minute
	keyLasts    = 30 * 24 * time.Hour
	// pageProtocol is the WebSocket subprotocol beside which a page offers its key.
	pageProtocol = "tidepool"
)

// signIn lets the owner's browser in. A ticket, which travels in a URL, works
// once and buys a key. The key is no cookie: a browser sends those to every
// port of a host, and on behalf of other sites' pages.
type signIn struct {
	secret string // replacing the gateway token signs every browser out

	mu      sync.Mutex
	tickets map[string]time.Time
}

func (s *signIn) issue() (ticket string, expires time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.tickets, func(_ string, expires time.Time) bool { return now.After(expires) })
	ticket, expires = rand.Text(), now.Add(ticketLasts)
	s.tickets[ticket] = expires
	return ticket, expires
}

func (s *signIn) spend(ticket string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	expires := s.tickets[ticket]
	delete(s.tickets, ticket)
	return time.Now().Before(expires)
}

func (s *signIn) key(expires int64) string {
	until := strconv.FormatInt(expires, 10)
	mac := hmac.New(sha256.New, []byte(s.secret))
	mac.Write([]byte(pageProtocol + until))
	return until + "." + hex.EncodeToString(mac.Sum(nil))
}

func (s *signIn) valid(key string) bool {
	until, _, _ := strings.Cut(key, ".")
	expires, _ := strconv.ParseInt(until, 10, 64)
	return time.Now().Unix() < expires && hmac.Equal([]byte(key), []byte(s.key(expires)))
}

// exchange gives a key for a ticket, and hands a valid key back. A page cannot
// see why a WebSocket was refused, so that is how it learns that it is signed out.
func (s *signIn) exchange(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 256))
	key := string(body)
	if s.spend(key) {
		key = s.key(time.Now().Add(keyLasts).Unix())
	}
	w.Header().Set("Content-Type", "text/plain")
	if !s.valid(key) {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	_, _ = io.WriteString(w, key)
}

// keyed lets through the WebSockets that offer a valid key.
func (s *signIn) keyed(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for offered := range strings.SplitSeq(r.Header.Get("Sec-WebSocket-Protocol"), ",") {
			if s.valid(strings.TrimSpace(offered)) {
				next(w, r)
				return
			}
		}
		http.Error(w, "This browser is not signed in. Run `tfctl tidepool`.", http.StatusUnauthorized)
	}
}
