// Package secrets keeps keys and tokens in the operating system's keychain or,
// where there is none, in an encrypted file in the data directory.
package secrets

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"triggerfish/config"
)

// MaxBytes bounds one secret.
const MaxBytes = 64 << 10

var (
	// ErrNotFound says that no secret has the name.
	ErrNotFound = errors.New("no such secret")
	// ErrLocked says that the keychain is there, and would not open.
	ErrLocked = errors.New("the keychain is locked")

	errNoKeychain = errors.New("there is no keychain")
)

// Store holds the secrets of one data directory. It is safe for concurrent use.
type Store struct {
	file encryptedFile
	mode string // TRIGGERFISH_SECRETS
}

// Open touches nothing until a secret is asked for.
func Open(dir config.Dir) *Store {
	return &Store{file: encryptedFile{dir}, mode: os.Getenv("TRIGGERFISH_SECRETS")}
}

// Get looks in the encrypted file, then in the keychain.
func (s *Store) Get(name string) (string, error) {
	value, err := s.file.get(name)
	if errors.Is(err, ErrNotFound) {
		value, err = s.withKeychain(func() (string, error) { return keychainGet(name) })
	}
	if isAbsent(err) {
		return "", fmt.Errorf("%w: store it with `tfctl config set-secret %s`", ErrNotFound, name)
	}
	return value, err
}

// Set stores a secret where Get will find it: in the encrypted file if that has
// the name already or there is no keychain.
func (s *Store) Set(name, value string) error {
	switch {
	case name == "" || len(name) > 256 || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return errors.New("a secret's name is one word of up to 256 bytes, as in provider:anthropic:apiKey")
	case value == "" || len(value) > MaxBytes:
		return errors.New("a secret cannot be empty or larger than 64 KiB: nothing was stored")
	}
	content, err := s.file.read()
	if err != nil {
		return err
	}
	if _, inFile := content.Entries[name]; !inFile {
		_, err := s.withKeychain(func() (string, error) { return "", keychainSet(name, value) })
		if !errors.Is(err, errNoKeychain) {
			return err
		}
	}
	return s.file.set(name, value)
}

// Delete removes a secret from both places.
func (s *Store) Delete(name string) error {
	inFile := s.file.delete(name)
	if inFile != nil && !isAbsent(inFile) {
		return inFile
	}
	_, err := s.withKeychain(func() (string, error) { return "", keychainDelete(name) })
	if isAbsent(err) {
		return inFile
	}
	return err
}

func isAbsent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, errNoKeychain) }
