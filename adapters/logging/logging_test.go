package logging

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"triggerfish/config"
)

func TestNoSpellingOfASecretReachesTheLog(t *testing.T) {
	const secret = "12:to/ken +\"<é\nTAIL"
	dir := config.Dir(t.TempDir())
	var also strings.Builder
	log := Open(dir, &also)
	defer log.Close()
	log.Configure(config.LogNormal, []string{"12:to", secret})
	log.Configure(config.LogQuiet, nil)
	log.Logger().Info("below the level")
	address := url.URL{Scheme: "https", Host: "a.example", Path: "/bot" + secret, RawQuery: url.Values{"key": {secret}}.Encode()}
	log.Logger().With("plain", secret).Error("two\nlines", "err", &url.Error{Op: "Get", URL: address.String(), Err: fmt.Errorf("bad %q", secret)})

	data, _ := os.ReadFile(dir.Log())
	text := string(data)
	if text != also.String() || strings.Contains(text, "TAIL") || strings.Count(text, redacted) != 4 || strings.Count(text, "\n") != 1 {
		t.Errorf("log: %s", text)
	}
}

func TestTheLogRotatesAndStaysPrivate(t *testing.T) {
	dir := config.Dir(t.TempDir())
	log := Open(dir, nil)
	defer log.Close()
	for range 20 {
		log.Logger().Info(strings.Repeat("x", 2*maxLineBytes))
	}
	files, _ := filepath.Glob(dir.Join("logs", "*"))
	if len(files) != 2 {
		t.Fatalf("files: %v", files)
	}
	for _, file := range files {
		if info, _ := os.Stat(file); info.Size() > 1<<20 || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s: %d bytes, %s", file, info.Size(), info.Mode())
		}
	}
}
