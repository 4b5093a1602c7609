//go:build !linux

package secrets

import (
	"errors"
	"os/exec"

	"github.com/zalando/go-keyring"
)

func keychainGet(name string) (string, error) {
	value, err := keyring.Get(service, name)
	return value, nameLocked(err)
}

func keychainSet(name, value string) error {
	err := keyring.Set(service, name, value)
	if errors.Is(err, keyring.ErrSetDataTooBig) {
		return errNoKeychain // the file takes it, and is read first
	}
	return nameLocked(err)
}

func keychainDelete(name string) error { return nameLocked(keyring.Delete(service, name)) }

// nameLocked knows the status with which macOS's security program says that it
// may not prompt: the low byte of errSecInteractionNotAllowed.
func nameLocked(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 36 {
		return ErrLocked
	}
	return err
}
