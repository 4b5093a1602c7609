// Package seatbelt writes the profile by which macOS confines a command.
package seatbelt

import (
	"fmt"
	"strings"
)

// base names no Mach service but the one for user names: the keychain, the
// clipboard, DNS and the opening of apps all go through others.
const base = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(deny file-test-existence)
(allow file-read-metadata file-test-existence (literal "/" "/dev" "/dev/stdin" "/dev/stdout" "/dev/stderr"))
(allow file-read-data (literal "/"))
(allow file-read* file-test-existence file-write-data (subpath "/dev/fd") (literal "/dev/null") (literal "/dev/zero"))
(allow file-read* file-test-existence (literal "/dev/random") (literal "/dev/urandom"))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.usrstack64" "kern.version"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(deny syscall-unix (syscall-number SYS_setsid SYS_setpgid))
`

const lookUp = "file-read-metadata file-test-existence"

// Args returns the options of sandbox-exec that allow some paths and, unless it
// is 0, one port on loopback. Paths are parameters, so no name can add a rule.
// Of waypoints, and of the folders above any path, only the metadata shows.
func Args(read, write, waypoints []string, port uint16) []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(base)
	allow := func(operations, filter string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(allow %s (%s (param %q)))\n(allow %[4]s (path-ancestors (param %[3]q)))\n", operations, filter, name, lookUp)
		}
	}
	allow("file-read* file-test-existence file-map-executable", "subpath", read)
	allow("file-read* file-test-existence file-map-executable file-write*", "subpath", write)
	allow(lookUp, "literal", waypoints)
	for i := range write {
		// A folder swapped for a link would take its level along to where that leads.
		fmt.Fprintf(&profile, "(deny file-write-unlink (literal (param \"P%d\")))\n", len(read)+i)
	}
	if port != 0 {
		fmt.Fprintf(&profile, "(allow network-outbound (remote tcp4 \"localhost:%d\"))\n", port)
	}
	return append(args, "-p", profile.String())
}
