package config

import (
	"cmp"
	"os"
)

const tidepoolPort = 18790

// Tidepool is the owner's page.
type Tidepool struct {
	Enabled bool
	Listener
}

type tidepoolFile struct {
	Enabled *bool  `koanf:"enabled"`
	Host    string `koanf:"host"`
	Port    *int   `koanf:"port"`
}

func (f tidepoolFile) resolve(r *reader, at keyPath, gateway Listener) Tidepool {
	port := tidepoolPort
	if gateway.Port == 0 { // one of several daemons on this machine
		port = 0
	}
	host := cmp.Or(f.Host, os.Getenv("TRIGGERFISH_TIDEPOOL_HOST")) // a published port does not reach a container's loopback
	page := Tidepool{Enabled: f.Enabled == nil || *f.Enabled, Listener: listenerFile{host, f.Port}.resolve(r, at, port)}
	if page.Enabled && page.Port != 0 && page.Port == gateway.Port {
		r.fail(at, "port %d is also that of the gateway: give each its own", page.Port)
	}
	return page
}
