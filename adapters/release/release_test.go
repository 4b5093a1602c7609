package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triggerfish/config"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPrograms(t *testing.T, folder, want string) {
	t.Helper()
	for _, name := range Programs {
		if got, err := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestDownloadTakesAZip(t *testing.T) {
	var archive bytes.Buffer
	packer, from, into := zip.NewWriter(&archive), t.TempDir(), t.TempDir()
	for _, name := range Programs {
		entry, err := packer.Create(name)
		check(t, err)
		fmt.Fprint(entry, "new")
	}
	check(t, packer.Close())
	check(t, os.WriteFile(filepath.Join(from, "a.zip"), archive.Bytes(), 0o600))
	check(t, os.WriteFile(filepath.Join(from, checksumsName), fmt.Appendf(nil, "%X *a.zip\r\n", sha256.Sum256(archive.Bytes())), 0o600))
	check(t, download(t.Context(), config.Source{Kind: config.SourceArchive, Location: filepath.Join(from, "a.zip")}, into))
	wantPrograms(t, into, "new")
}

func TestDownloadFollowsNoRedirectToPlainHTTP(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer server.Close()
	err := download(t.Context(), config.Source{Kind: config.SourceRelease, Location: server.URL, Remote: true}, t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "only https redirects") {
		t.Errorf("got %v", err)
	}
}

func TestStageSwapsBothOrNeitherForOneUpdateAtATime(t *testing.T) {
	folder := t.TempDir()
	for _, name := range Programs {
		check(t, writeProgram(filepath.Join(folder, name), strings.NewReader("old")))
	}
	stage, err := OpenStage(folder)
	check(t, err)
	defer stage.Close()
	if _, err := OpenStage(folder); err == nil {
		t.Error("two updates share a stage")
	}
	check(t, writeProgram(stage.path("new", Programs[0]), strings.NewReader("new")))
	if stage.Swap() == nil {
		t.Error("one program was swapped alone")
	}
	wantPrograms(t, folder, "old")
}
