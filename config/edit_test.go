package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const commented = `# My agent
models:
  primary: local/llama3   # fast

  providers:
    anthropic: {apiKey: "secret:k",   model: 'opus'}
    ollama:
      baseUrl: http://localhost:1   # été
  failover:
  - anthropic

# Where it listens
gateway: {}

logging:   # noise
`

func dirWith(t *testing.T, text string) Dir {
	t.Helper()
	dir := Dir(t.TempDir())
	if err := WriteFile(dir.File(), []byte(text)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestAnEditTouchesOnlyItsValue(t *testing.T) {
	for _, c := range []struct{ key, value, was, now string }{
		{"models.primary", "openai/gpt-4o", "local/llama3", "openai/gpt-4o"},
		{"models.primary.model", "phi", "local/llama3   # fast", "{provider: ollama, model: phi} # fast"},
		{"models.providers.anthropic.model", "haiku", "'opus'", "'haiku'"},
		{"models.providers.local.endpoint", "http://localhost:2", "localhost:1", "localhost:2"},
		{"models.providers.ollama.timeout", "1m", "été\n", "été\n      timeout: 1m\n"},
		{"models.failover", "[openai, google]", "failover:\n  - anthropic", "failover: [openai, google]"},
		{"models.failover", "", "  failover:\n  - anthropic\n", ""},
		{"gateway.port", "0", "gateway: {}", "gateway:\n  port: 0"},
		{"logging.level", "debug", "logging:   # noise", "logging: # noise\n  level: debug"},
		{"filesystem.paths.~/.ssh/**", "PUBLIC", "# noise\n", "# noise\nfilesystem:\n  paths:\n    ~/.ssh/**: PUBLIC\n"},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			dir := dirWith(t, strings.ReplaceAll(commented, "\n", end))
			err := Edit(dir, Change{Path: SplitKey(c.key), Value: c.value, Remove: c.value == ""})
			want := strings.ReplaceAll(strings.Replace(commented, c.was, c.now, 1), "\n", end)
			if got := contentOf(dir.File()); err != nil || got != want {
				t.Errorf("%s = %s: %v\n%s", c.key, c.value, err, got)
			}
		}
	}
}

func TestCommentedSettingsStayUnderTheirKey(t *testing.T) {
	const text = "models: {primary: local/llama3}\nfilesystem:\n  default: PUBLIC\n\n  # paths:\n  #   ~/notes: INTERNAL\n"
	dir := dirWith(t, text+"# The end\n")
	err := Set(dir, "gateway.port", "0")
	if got := contentOf(dir.File()); err != nil || got != text+"gateway:\n  port: 0\n# The end\n" {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestThePrimaryChangesInTwoSteps(t *testing.T) {
	for _, text := range []string{"", "# soon\n", minimal, full, `{"models": {"primary": "local"}}`, "models:\n  primary:\n    provider: local\n    model: a"} {
		dir := dirWith(t, text)
		for _, step := range [][2]string{{"provider", "openai"}, {"model", "gpt-5"}} {
			if err := Set(dir, "models.primary."+step[0], step[1]); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
		}
		if got := mustParse(t, contentOf(dir.File())).Models.Primary.String(); got != "openai/gpt-5" {
			t.Errorf("%q became %s", text, got)
		}
	}
}

func TestABadEditChangesNothing(t *testing.T) {
	dir := dirWith(t, commented)
	for _, bad := range [][2]string{
		{"gateway.prot", "1"}, {"gateway.port", "x"}, {"models.failover.0", "openai"}, {"", ""},
		{"models.providers.openai", "{apiKey: sk-plain}"}, {"logging.level", "debug\ngateway: {host: 0.0.0.0}"},
	} {
		err := Edit(dir, Change{Path: SplitKey("filesystem.default"), Value: "PUBLIC"}, Change{Path: SplitKey(bad[0]), Value: bad[1]})
		if err == nil || contentOf(dir.File()) != commented {
			t.Errorf("%q was taken: %v", bad, err)
		}
	}
}

func TestABrokenFileIsMendedOneKeyAtATime(t *testing.T) {
	dir := dirWith(t, minimal+"gateway: {port: x}\nlogging: {level: y}\n")
	for key, value := range map[string]string{"gateway.port": "1", "logging.level": "quiet"} {
		if err := Set(dir, key, value); err != nil {
			t.Fatal(err)
		}
	}
	mustParse(t, contentOf(dir.File()))
}

func TestConcurrentEditsThroughALinkKeepAllAndBackUpNoSecret(t *testing.T) {
	target, dir := dirWith(t, minimal+"  providers: {openai: {apiKey: sk-plain}}\n"), Dir(t.TempDir())
	if err := os.Symlink(target.File(), dir.File()); err != nil {
		t.Skip(err)
	}
	var editors sync.WaitGroup
	for i := range maxBackups + 2 {
		editors.Go(func() {
			if err := Set(dir, fmt.Sprintf("filesystem.paths.~/%d", i), "PUBLIC"); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	if c := mustParse(t, contentOf(target.File())); len(c.Filesystem.Paths) != maxBackups+2 || c.Models.Providers["openai"].APIKey != "sk-plain" {
		t.Errorf("lost something:\n%s", contentOf(target.File()))
	}
	backups, _ := filepath.Glob(dir.Join("backups", "*"))
	if len(backups) != maxBackups {
		t.Errorf("%d backups", len(backups))
	}
	for _, backup := range backups {
		if text := contentOf(backup); strings.Contains(text, "sk-plain") || !strings.Contains(text, "llama3") {
			t.Fatalf("backup: %s", text)
		}
	}
	if shown, err := Get(dir, "models"); err != nil || strings.Contains(shown.String(), "sk-plain") {
		t.Errorf("Get shows %s, %v", shown, err)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add(commented, "models.primary.model", "a: b # c")
	f.Add(full, "models.providers.my.box.model", "x, y")
	f.Fuzz(func(t *testing.T, text, key, value string) {
		doc, err := parseDocument("/data", []byte(text))
		if err != nil {
			return
		}
		if doc, err = doc.apply(Change{Path: SplitKey(key), Value: value}); err == nil && len(doc.root.Content) == 0 {
			t.Errorf("the change is not in %q", doc.text)
		}
	})
}
