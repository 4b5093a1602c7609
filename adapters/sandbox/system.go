package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	systemFolders = `/bin /sbin /lib /lib32 /lib64 /nix/store /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
		/Library/Apple /Library/Developer/CommandLineTools /Library/Frameworks /Applications/Xcode.app /var/select /var/db/timezone`
	// settings are what programs need of /etc. The rest may hold passwords.
	settings = `alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group nsswitch.conf hosts services protocols
		localtime timezone locale.alias os-release debian_version mime.types magic terminfo fonts perl python3* java*
		ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates pki/ca-trust pki/tls/certs pki/tls/openssl.cnf crypto-policies`
	// prefixParts are where an installation keeps programs, as against etc and var.
	prefixParts = `bin sbin lib lib32 lib64 libexec include share Cellar opt versions pyvenv.cfg`
)

// System returns the real paths of the machine's programs, and the links to them:
// the system's own, and the installations that a search path such as $PATH leads to.
func System(searchPath, home string) (found []string, links map[string]string) {
	paths := strings.Fields(systemFolders)
	for name := range strings.FieldsSeq(settings) {
		found, _ := filepath.Glob("/etc/" + name)
		paths = append(paths, found...)
	}
	for _, dir := range append(filepath.SplitList(searchPath), "/usr/bin", "/usr/local/bin") {
		paths = append(paths, installation(filepath.Clean(dir), home)...)
	}
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), Links(paths)
}

// installation returns a folder of programs, and what they need beside it.
func installation(dir, home string) (paths []string) {
	prefix := filepath.Dir(dir)
	switch _, notGo := os.Stat(filepath.Join(prefix, "pkg", "tool")); {
	case !filepath.IsAbs(dir) || !slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(dir)):
		return nil
	case prefix == home || prefix == "/":
		return []string{dir}
	case prefix == filepath.Join(home, ".local"): // whose share is the owner's data
		return []string{dir, filepath.Join(prefix, "lib")}
	case notGo == nil:
		return []string{prefix}
	}
	for name := range strings.FieldsSeq(prefixParts) {
		paths = append(paths, filepath.Join(prefix, name))
	}
	return append(paths, dir)
}
