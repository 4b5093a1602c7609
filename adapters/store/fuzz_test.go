package store

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func FuzzDumpIsReadExactlyOrRefused(f *testing.F) {
	var whole bytes.Buffer
	if err := errors.Join(writeRecord(&whole, []byte("key"), []byte("value"), 7), writeRecord(&whole, []byte("k"), nil, 0)); err != nil {
		f.Fatal(err)
	}
	f.Add(whole.Bytes())
	f.Add(whole.Bytes()[:whole.Len()-1])
	f.Fuzz(func(t *testing.T, dump []byte) {
		var again bytes.Buffer
		var err error
		for in := bytes.NewReader(dump); err == nil; {
			entry, failure := readRecord(in)
			if err = failure; err == nil {
				err = writeRecord(&again, entry.Key, entry.Value, entry.ExpiresAt)
			}
		}
		if !bytes.HasPrefix(dump, again.Bytes()) || errors.Is(err, io.EOF) != (again.Len() == len(dump)) {
			t.Errorf("read as %q: %v", again.Bytes(), err)
		}
	})
}
