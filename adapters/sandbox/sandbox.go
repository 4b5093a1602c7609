// Package sandbox runs a shell command that the operating system confines to
// some paths and, at most, one proxy. It never reads the command's text.
package sandbox

import (
	"io"
	"net/netip"
)

// Command is a shell command and all that it may touch.
type Command struct {
	Script string
	Dir    string
	Env    []string // the whole environment
	// Read and Write are files and whole folders, by paths with no link in
	// them. What may be written may be read. One that is missing is left out.
	Read, Write []string
	// Links, from [Links], are other ways to those paths. The rest of them are left out.
	Links map[string]string
	// Proxy, if valid, is the IPv4 loopback address that it may connect to.
	Proxy  netip.AddrPort
	Output io.Writer // takes stdout and stderr
}
