package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"triggerfish/config"
)

// Patience bounds every wait. Only a failing test uses it up.
const Patience = 45 * time.Second

// Home is one user's home folder, with a data directory and at most one daemon.
type Home struct {
	// Dir is the data directory, ~/.triggerfish.
	Dir config.Dir
	// Env is the whole environment of the programs. Later entries win.
	Env []string

	t       testing.TB
	home    string
	scratch string // what the harness records, out of the agent's sight
	daemon  *daemon
}

var gatewaySection = regexp.MustCompile(`(?m)^\x{FEFF}?gateway\s*:`)

// New makes a home with the given config, or with none if that is empty. The
// gateway takes a free port unless the config has a gateway section.
func New(t testing.TB, configYAML string) *Home {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := &Home{t: t, home: filepath.Join(base, "home"), scratch: base}
	h.Dir = config.Dir(h.Path(".triggerfish"))
	h.Env = []string{
		"HOME=" + h.home,
		"USERPROFILE=" + h.home,
		"PATH=" + os.Getenv("PATH"),
		"SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"TRIGGERFISH_DATA_DIR=" + string(h.Dir),
		"TRIGGERFISH_SECRETS=file",
		fmt.Sprintf("GORACE=atexit_sleep_ms=0 log_path='%s'", filepath.Join(base, "race")),
	}
	h.check(os.MkdirAll(string(h.Dir), 0o700))
	if configYAML != "" {
		h.Configure(configYAML)
	}
	t.Cleanup(h.cleanUp)
	return h
}

// ModelConfig is a config whose primary model, fake/fake-model, is the
// OpenAI-compatible server at url. More top-level sections may be appended.
func ModelConfig(url string) string {
	return fmt.Sprintf(`models:
  primary: {provider: fake, model: fake-model}
  providers:
    fake: {endpoint: %q}
`, url)
}

// Configure replaces the config file, choosing the port as New does.
func (h *Home) Configure(configYAML string) {
	h.t.Helper()
	if !gatewaySection.MatchString(configYAML) {
		configYAML += "\ngateway: {port: 0}\n"
	}
	h.Write(h.Dir.File(), configYAML)
}

// Within is the running home as a subtest uses it: failures go to t.
func (h *Home) Within(t testing.TB) *Home {
	within := *h
	within.t = t
	return &within
}

// Path is a path inside the home folder.
func (h *Home) Path(parts ...string) string {
	return filepath.Join(h.home, filepath.Join(parts...))
}

// Write creates a file and its folders, and returns its absolute path. A
// relative path starts at the home folder.
func (h *Home) Write(path, text string) string {
	h.t.Helper()
	path = h.resolve(path)
	h.check(os.MkdirAll(filepath.Dir(path), 0o700))
	h.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Read returns a file's text. A relative path starts at the home folder.
func (h *Home) Read(path string) string {
	h.t.Helper()
	text, err := os.ReadFile(h.resolve(path))
	h.check(err)
	return string(text)
}

// Log is the daemon's log file, followed by all that it printed.
func (h *Home) Log() string {
	return readIfPresent(h.Dir.Log()) + readIfPresent(h.outputFile())
}

// Eventually waits until done reports true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Patience, what)
		}
	}
}

func (h *Home) cleanUp() {
	h.endDaemons()
	reports, err := filepath.Glob(filepath.Join(h.scratch, "race.*"))
	h.check(err)
	for _, report := range reports {
		h.t.Errorf("data race:\n%s", readIfPresent(report))
	}
	if h.t.Failed() {
		h.t.Logf("the daemon's log:\n%s", h.Log())
	}
}

func (h *Home) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return h.Path(path)
}

func (h *Home) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func readIfPresent(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
