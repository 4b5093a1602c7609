// Package web is the agent's way onto the network: a dialer that holds every
// connection to the owner's domain rules, and an HTTP client with bounds.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"triggerfish/config"
)

const dialTimeout = 15 * time.Second

// Setting is the part of the config that refused a host.
type Setting string

// The settings that refuse.
const (
	Allowlist    Setting = "web.domains.allowlist"
	Denylist     Setting = "web.domains.denylist"
	AllowPrivate Setting = "web.domains.allow_private"
)

// Refusal says that the config does not let the agent reach a host.
type Refusal struct {
	Host    string
	Setting Setting
}

func (r Refusal) Error() string {
	switch r.Setting {
	case Denylist:
		return fmt.Sprintf("%s is in %s", r.Host, r.Setting)
	case AllowPrivate:
		return fmt.Sprintf("%s is a private or reserved address: the owner can add it to %s", r.Host, r.Setting)
	default:
		return fmt.Sprintf("%s is not in %s: the owner can add it", r.Host, r.Setting)
	}
}

// Dialer connects only to what the config allows. It uses no proxy.
type Dialer struct {
	// Resolver, if set, takes the place of the system's.
	Resolver *net.Resolver
	// Fence, if set, may refuse an address that the rules allow, just before it
	// is connected to. It keeps a test on this machine whatever the rules do.
	Fence func(netip.AddrPort) error

	cfg   config.Web
	guard *ssrf.Guardian
}

// NewDialer makes a dialer for one config.
func NewDialer(cfg config.Web) *Dialer { return &Dialer{cfg: cfg, guard: ssrf.New()} }

// Check applies the allowlist and the denylist to a host, without looking it
// up, and returns its normal spelling. What they refuse is a [Refusal].
func (d *Dialer) Check(host string) (string, error) {
	host, err := config.NormalHost(host)
	allows := func(p config.HostPattern) bool { return p.Matches(host) }
	switch {
	case err != nil:
		return "", err
	case d.denies(host):
		return host, Refusal{host, Denylist}
	case len(d.cfg.Allowlist) > 0 && !slices.ContainsFunc(d.cfg.Allowlist, allows):
		return host, Refusal{host, Allowlist}
	}
	return host, nil
}

// denies errs on the wide side: to deny a name is to deny those below it.
func (d *Dialer) denies(host string) bool {
	return slices.ContainsFunc(d.cfg.Denylist, func(p config.HostPattern) bool {
		return p.Matches(host) || strings.HasSuffix(host, "."+string(p))
	})
}

// DialContext connects to host:port over TCP. Each address is checked after it
// is resolved and before it is connected to, so no DNS answer can slip between.
func (d *Dialer) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, net.UnknownNetworkError(network)
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	if host, err = d.Check(host); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Resolver: d.Resolver, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return d.checkAddress(host, to)
	}}
	conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(host, port))
	if refusal, refused := errors.AsType[Refusal](err); refused {
		return nil, refusal // without the address, which maps the private network
	}
	return conn, err
}

// checkAddress grants allow_private by the name that was asked for. Going by the
// address would let any outside name be pointed at a listed host.
func (d *Dialer) checkAddress(host string, to netip.AddrPort) error {
	listed := func(p config.PrivateHost) bool { return p.Host.Matches(host) && (p.Port == 0 || p.Port == to.Port()) }
	switch addr := to.Addr().Unmap(); {
	case d.denies(addr.String()):
		return Refusal{host, Denylist}
	case d.guard.SafeAddr(addr) != nil && !slices.ContainsFunc(d.cfg.AllowPrivate, listed):
		return Refusal{net.JoinHostPort(host, fmt.Sprint(to.Port())), AllowPrivate}
	case d.Fence != nil:
		return d.Fence(to)
	}
	return nil
}
