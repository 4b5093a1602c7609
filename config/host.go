package config

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const maxHostBytes = 253

// NormalHost gives the one spelling of a host by which rules are matched and
// connections made: lower case, in Punycode, without brackets or a final dot.
// It refuses addresses such as 0x7f.1, which resolvers read in different ways.
func NormalHost(written string) (string, error) {
	if addr, err := netip.ParseAddr(strings.Trim(written, "[]")); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	// Real hosts have underscores and names like r3---sn, which idna.Lookup refuses.
	host, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(written)
	host = strings.TrimSuffix(host, ".")
	labels := strings.Split(host, ".")
	if err != nil || !utf8.ValidString(written) || len(host) > maxHostBytes || slices.Contains(labels, "") || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", fmt.Errorf("%.80q is not a host: write a name or an address alone, as in example.com", written)
	}
	last := labels[len(labels)-1]
	if _, err := netip.ParseAddr(host); err != nil && (strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")) {
		return "", fmt.Errorf("%q is not a plain address: write four decimal numbers, as in 192.0.2.1", written)
	}
	return host, nil
}

// HostPattern is a normal host, "*." and one for all names below it, or "*".
type HostPattern string

// UnmarshalText brings the pattern's host to its normal spelling.
func (p *HostPattern) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	if written == "*" {
		*p = "*"
		return nil
	}
	name, below := strings.CutPrefix(written, "*.")
	host, err := NormalHost(name)
	if err != nil {
		return fmt.Errorf("%w; *.example.com is every name below it", err)
	}
	if below {
		host = "*." + host
	}
	*p = HostPattern(host)
	return nil
}

// Matches takes a normal host.
func (p HostPattern) Matches(host string) bool {
	suffix, wild := strings.CutPrefix(string(p), "*")
	return host == suffix || wild && strings.HasSuffix(host, suffix)
}

// PrivateHost is an entry of allow_private.
type PrivateHost struct {
	Host HostPattern
	Port uint16 // zero is any
}

func parsePrivateHost(written string) (entry PrivateHost, err error) {
	host := written
	if colon := strings.LastIndex(written, ":"); strings.Count(written, ":") == 1 || strings.Contains(written, "]:") {
		port, err := strconv.ParseUint(written[colon+1:], 10, 16)
		if err != nil || port == 0 {
			return entry, fmt.Errorf("%q is not host or host:port: write it as in nas.local:8080", written)
		}
		host, entry.Port = written[:colon], uint16(port)
	}
	if err = entry.Host.UnmarshalText([]byte(host)); entry.Host == "*" {
		err = fmt.Errorf("%q would open every private address: name the hosts", written)
	}
	return entry, err
}
