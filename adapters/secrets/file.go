package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"triggerfish/config"
)

const (
	fileVersion = 1
	keyBytes    = 32
)

// encryptedFile is secrets.json, each entry sealed with AES-256-GCM under secrets.key.
type encryptedFile struct{ dir config.Dir }

type content struct {
	Version int               `json:"v"`
	Entries map[string]sealed `json:"entries"`
}

type sealed struct {
	IV         []byte `json:"iv"`
	Ciphertext []byte `json:"ct"`
}

func (f encryptedFile) path() string    { return f.dir.Join("secrets.json") }
func (f encryptedFile) keyPath() string { return f.dir.Join("secrets.key") }

func (f encryptedFile) read() (content, error) {
	c := content{Entries: map[string]sealed{}}
	data, err := os.ReadFile(f.path())
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	if json.Unmarshal(data, &c) != nil || c.Version != fileVersion || c.Entries == nil {
		return c, fmt.Errorf("%s is damaged, or from a newer version: restore it, or move it away and store the secrets again", f.path())
	}
	return c, nil
}

func (f encryptedFile) write(c content) error {
	c.Version = fileVersion
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return config.WriteFile(f.path(), data)
}

// cipher makes a key only while there is nothing that an earlier key sealed.
func (f encryptedFile) cipher(c content) (cipher.AEAD, error) {
	key, err := os.ReadFile(f.keyPath())
	if errors.Is(err, fs.ErrNotExist) && len(c.Entries) == 0 {
		key = random(keyBytes)
		err = config.WriteFile(f.keyPath(), key)
	}
	if err != nil {
		return nil, f.badKey(err)
	}
	block, err := aes.NewCipher(key)
	if err != nil || len(key) != keyBytes {
		return nil, f.badKey(fmt.Errorf("the key is not %d bytes long", keyBytes))
	}
	return cipher.NewGCM(block)
}

func (f encryptedFile) badKey(cause error) error {
	return fmt.Errorf("cannot decrypt %s: %w; restore %s, or move both files away and store the secrets again", f.path(), cause, f.keyPath())
}

func (s sealed) open(aead cipher.AEAD) (string, bool) {
	if len(s.IV) != aead.NonceSize() {
		return "", false
	}
	value, err := aead.Open(nil, s.IV, s.Ciphertext, nil)
	return string(value), err == nil
}

func (f encryptedFile) get(name string) (string, error) {
	c, err := f.read()
	if err != nil {
		return "", err
	}
	entry, found := c.Entries[name]
	if !found {
		return "", ErrNotFound
	}
	aead, err := f.cipher(c)
	if err != nil {
		return "", err
	}
	value, ok := entry.open(aead)
	if !ok {
		return "", f.badKey(fmt.Errorf("the key does not open %s", name))
	}
	return value, nil
}

func (f encryptedFile) set(name, value string) error {
	return f.dir.Locked("secrets", func() error {
		c, err := f.read()
		if err != nil {
			return err
		}
		aead, err := f.cipher(c)
		if err != nil {
			return err
		}
		if !c.fits(aead) {
			return f.badKey(errors.New("the key opens none of its secrets"))
		}
		iv := random(aead.NonceSize())
		c.Entries[name] = sealed{IV: iv, Ciphertext: aead.Seal(nil, iv, []byte(value), nil)}
		return f.write(c)
	})
}

// fits keeps one file from being sealed under two keys.
func (c content) fits(aead cipher.AEAD) bool {
	for _, entry := range c.Entries {
		if _, ok := entry.open(aead); ok {
			return true
		}
	}
	return len(c.Entries) == 0
}

func (f encryptedFile) delete(name string) error {
	return f.dir.Locked("secrets", func() error {
		c, err := f.read()
		if err != nil {
			return err
		}
		if _, found := c.Entries[name]; !found {
			return ErrNotFound
		}
		delete(c.Entries, name)
		return f.write(c)
	})
}

func random(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.Read(data) // never fails
	return data
}
