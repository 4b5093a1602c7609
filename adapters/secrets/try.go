package secrets

import (
	"crypto/rand"
	"errors"
	"fmt"
)

// Try opens every secret of the encrypted file, and has the keychain store, show
// and forget a made-up one. It says where secrets are kept.
func (s *Store) Try() (string, error) {
	content, err := s.file.read()
	if err != nil {
		return "", err
	}
	for name := range content.Entries {
		if _, err := s.file.get(name); err != nil {
			return "", err
		}
	}
	_, err = s.withKeychain(func() (string, error) {
		name := "patrol:" + rand.Text()
		if err := keychainSet(name, name); err != nil {
			return "", err
		}
		_, err := keychainGet(name)
		return "", errors.Join(err, keychainDelete(name))
	})
	if errors.Is(err, errNoKeychain) {
		return fmt.Sprintf("none is in use; the encrypted file opens, and holds %d", len(content.Entries)), nil
	}
	return "it stores and reads a secret", err
}
