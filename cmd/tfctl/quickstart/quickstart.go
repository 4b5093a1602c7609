// Package quickstart hides PATH while the libraries initialise. Otherwise every
// tfctl command waits for Lip Gloss to run `tmux info`, and for a search for
// clipboard programs, and tfctl uses the result of neither.
//
// Go initialises the packages that are ready in the order of their paths. This
// one imports only syscall, so it precedes unicode, which those libraries need.
package quickstart

import "syscall"

var path, hadPath = syscall.Getenv("PATH")

func init() { _ = syscall.Unsetenv("PATH") }

// Finish puts PATH back. The main package calls it as it initialises, which is last.
func Finish() {
	if hadPath {
		_ = syscall.Setenv("PATH", path) // it was valid a moment ago
	}
}
