package secrets

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	service = "triggerfish"
	// keychainWait leaves a person time to answer the system's prompt.
	keychainWait = 30 * time.Second
)

// withKeychain bounds a call to the keychain, and names its failures.
func (s *Store) withKeychain(call func() (string, error)) (string, error) {
	if strings.EqualFold(s.mode, "file") {
		return "", errNoKeychain
	}
	if s.mode != "" {
		return "", fmt.Errorf("TRIGGERFISH_SECRETS is %q: set it to file, or unset it", s.mode)
	}
	type result struct {
		value string
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	var got result
	select {
	case got = <-done:
	case <-time.After(keychainWait):
		got.err = fmt.Errorf("%w, or did not answer in %s", ErrLocked, keychainWait)
	}
	switch {
	case got.err == nil || isAbsent(got.err):
		return got.value, got.err
	case errors.Is(got.err, keyring.ErrNotFound):
		return "", ErrNotFound
	case errors.Is(got.err, keyring.ErrUnsupportedPlatform):
		return "", errNoKeychain
	default:
		return "", fmt.Errorf("%w; unlock the keychain, or set TRIGGERFISH_SECRETS=file to keep secrets in an encrypted file", got.err)
	}
}
