package secrets

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"triggerfish/config"
)

func fileOnly(t *testing.T) config.Dir {
	t.Setenv("TRIGGERFISH_SECRETS", "file")
	return config.Dir(t.TempDir())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, store *Store, name, want string) {
	t.Helper()
	if got, err := store.Get(name); got != want || (want == "") != errors.Is(err, ErrNotFound) {
		t.Errorf("%s is %q, %v; want %q", name, got, err, want)
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	dir := fileOnly(t)
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			if err := Open(dir).Set(fmt.Sprint("n", i), fmt.Sprint("value ", i)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for i := range 12 {
		expect(t, Open(dir), fmt.Sprint("n", i), fmt.Sprint("value ", i))
	}
	if data, _ := os.ReadFile(dir.Join("secrets.json")); strings.Contains(string(data), "value ") {
		t.Errorf("not encrypted: %s", data)
	}
	must(t, Open(dir).Delete("n0"))
	expect(t, Open(dir), "n0", "")
}

// The entry is test case 14 of the GCM specification: all zeros in.
func TestTheFileFormat(t *testing.T) {
	dir := fileOnly(t)
	must(t, config.WriteFile(dir.Join("secrets.key"), make([]byte, keyBytes)))
	must(t, config.WriteFile(dir.Join("secrets.json"), []byte(`{"v":1,"entries":{"a":{"iv":"AAAAAAAAAAAAAAAA","ct":"zqdAPU1ga24HTsXTuvOdGNDRyKeZmWvwJluYtdSKuRk="}}}`)))
	expect(t, Open(dir), "a", string(make([]byte, 16)))
}

func TestALostOrWrongKeyIsNeverPaperedOver(t *testing.T) {
	dir := fileOnly(t)
	store, key := Open(dir), dir.Join("secrets.key")
	must(t, store.Set("a", "one"))
	must(t, os.Remove(key))
	if err := store.Set("b", "two"); err == nil {
		t.Error("stored without the key")
	}
	if _, err := os.Stat(key); err == nil {
		t.Error("made a new key beside ciphertext")
	}
	must(t, config.WriteFile(key, make([]byte, keyBytes)))
	if _, err := store.Get("a"); err == nil || errors.Is(err, ErrNotFound) || store.Set("b", "two") == nil {
		t.Errorf("with the wrong key: %v", err)
	}
}

func TestASilentKeychainIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		never := make(chan string)
		defer close(never)
		if _, err := new(Store).withKeychain(func() (string, error) { return <-never, nil }); !errors.Is(err, ErrLocked) {
			t.Error(err)
		}
	})
}
