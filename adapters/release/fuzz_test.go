package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func FuzzChecksumIsTheNamedFiles(f *testing.F) {
	f.Add("AB12 *a.zip\ncd34  a.zip.sig\n", "a.zip")
	f.Fuzz(func(t *testing.T, list, name string) {
		if sum := listedChecksum(list, name); sum != "" && !strings.Contains(list, name) {
			t.Errorf("an unlisted file has the checksum %q", sum)
		}
		if sum := listedChecksum("FF  wanted\n"+list, "wanted"); sum != "ff" {
			t.Errorf("a later line made it %q", sum)
		}
	})
}

func FuzzArchiveGivesOnlyThePrograms(f *testing.F) {
	f.Add("../"+Client, byte(tar.TypeReg), uint8(0))
	f.Add(Client, byte(tar.TypeSymlink), uint8(0))
	f.Add(Client, byte(tar.TypeReg), uint8(40))
	f.Fuzz(func(t *testing.T, name string, kind byte, cut uint8) {
		var packed bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		entries := tar.NewWriter(zipped)
		for _, header := range []tar.Header{{Name: name, Typeflag: kind, Linkname: Daemon}, {Name: Daemon}, {Name: Client}} {
			if entries.WriteHeader(&header) != nil {
				return
			}
		}
		folder := t.TempDir()
		archive, into := filepath.Join(folder, "archive"), filepath.Join(folder, "new")
		if err := errors.Join(zipped.Close(), os.Mkdir(into, 0o700), os.WriteFile(archive, packed.Bytes()[:packed.Len()-int(cut)], 0o600)); err != nil {
			t.Fatal(err)
		}
		err := untar(archive, into)
		beside, _ := os.ReadDir(folder)
		inside, _ := os.ReadDir(into)
		foreign := func(e fs.DirEntry) bool { return !e.Type().IsRegular() || !slices.Contains(Programs, e.Name()) }
		if len(beside) != 2 || slices.ContainsFunc(inside, foreign) || err == nil && len(inside) != len(Programs) {
			t.Errorf("unpacked %v and %v: %v", beside, inside, err)
		}
	})
}
