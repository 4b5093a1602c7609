package config

import (
	"cmp"
	"net/netip"
	"strings"
)

const gatewayPort = 18789

type listenerFile struct {
	Host string `koanf:"host"`
	Port *int   `koanf:"port"`
}

func (f listenerFile) resolve(r *reader, at keyPath, defaultPort int) Listener {
	host := cmp.Or(strings.Trim(f.Host, "[]"), "127.0.0.1")
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, ":/ ") {
		r.fail(at.with("host"), "%q is not a host: write a name or an address alone, as in 127.0.0.1", f.Host)
	}
	return Listener{Host: host, Port: r.number(at.with("port"), f.Port, defaultPort, 0, 65535)}
}
