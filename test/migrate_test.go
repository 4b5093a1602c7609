package test

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func saysKey(r fakemodel.Request) fakemodel.Reply { return fakemodel.Say(r.Model + " " + r.Key) }

func TestMigrateSecretsLeavesNoneBehind(t *testing.T) {
	t.Parallel()
	home := harness.New(t, fmt.Sprintf(`# mine
models:
  primary:   fake/m
  providers:
    fake: {endpoint: %q, apiKey: "hush1"}   # the key

mcp_servers:
  local:
    enabled: false
    command: server
    args: [--token, "hush2", "postgres://me:hush3@db/x", --verbose]
    env: {DB_PASS: "hush4", REGION: eu}
  far: {enabled: false, url: "https://example.com/?api_key=hush5", headers: {Authorization: "Bearer hush6"}}
scheduler: {webhooks: {sources: {ci: {secret: "hush7-0123456789abcdef", task: look}}}}
github: {accounts: [{token: "hush8"}]}
channels: {signal: {password: "hush9"}}
`, fakemodel.Start(t, saysKey).URL))
	before := home.Read(home.Dir.File())
	home.MustCtl("config", "set-secret", "provider:fake:apiKey", "another")
	home.Write(home.Dir.Join("backups", "triggerfish.yaml.2025-01-01T00-00-00"), strings.ReplaceAll(before, "hush", "hush-old")+"# apiKey: hush0\n")
	home.Write(home.Dir.Join("backups", "broken.yaml"), "models: [\n  apiKey: hush-broken\n  url: db://me:hush@db/?token=1hush\n")
	home.Write(home.Dir.File()+".bak", before)

	said := home.MustCtl("config", "migrate-secrets")
	after := home.Read(home.Dir.File())
	values := regexp.MustCompile(`"[^"]*(hush|secret:)[^"]*"`)
	if values.ReplaceAllString(before, "") != values.ReplaceAllString(after, "") {
		t.Errorf("more than the values changed:\n%s", after)
	}
	backups, _ := filepath.Glob(home.Dir.Join("backups", "*"))
	for _, path := range append(backups, home.Dir.File(), home.Dir.File()+".bak") {
		wantUnsaid(t, home.Read(path), "hush")
	}
	wantUnsaid(t, said, "hush")
	wantPrinted(t, home.MustCtl("config", "get-secret", "provider:fake:apiKey"), "another")
	wantPrinted(t, home.MustCtl("config", "get-secret", "mcp_servers:far:headers:Authorization"), "Bearer hush6")
	wantPrinted(t, home.Start().MustCtl("ask", "hi"), "hush1")
	if again := home.MustCtl("config", "migrate-secrets"); again != "No setting holds a plain secret.\n" {
		t.Errorf("a second run: %s", again)
	}
}

func TestTheOriginalsConfigAndSecretsWorkInPlace(t *testing.T) {
	t.Parallel()
	home := harness.New(t, fmt.Sprintf(`models:
  primary:
    provider: openai
    model: gpt-4o
  providers:
    openai:
      model: gpt-4o
      baseUrl: %s
      apiKey: "secret:provider:openai:apiKey"
channels: {}
classification:
  mode: personal
scheduler:
  trigger: {enabled: false, interval_minutes: 30, quiet_hours: {start: 22, end: 7}}
`, fakemodel.Start(t, saysKey).URL))
	key, iv, encode := strings.Repeat("k", 32), []byte("twelve bytes"), base64.StdEncoding.EncodeToString
	block, _ := aes.NewCipher([]byte(key))
	aead, _ := cipher.NewGCM(block)
	sealed := fmt.Sprintf(`{"v":1,"entries":{"provider:openai:apiKey":{"iv":%q,"ct":%q}}}`, encode(iv), encode(aead.Seal(nil, iv, []byte("from-before"), nil)))
	home.Write(home.Dir.Join("secrets.key"), key)
	home.Write(home.Dir.Join("secrets.json"), sealed)
	wantPrinted(t, home.Start().MustCtl("ask", "hi"), "gpt-4o from-before")
	wantPrinted(t, home.MustCtl("status"), "classification: belongs to the TypeScript")
	if home.Read(home.Dir.Join("secrets.json")) != sealed {
		t.Error("the secrets file was rewritten")
	}
}

func TestSIGHUPReloads(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGHUP")
	}
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, saysKey).URL)).Start()
	var status messages.Status
	home.CtlJSON(&status, "status")
	// With the file's size and time as they were, only the signal can cause a reload.
	info, _ := os.Stat(home.Dir.File())
	next := home.Write("next.yaml", strings.Replace(home.Read(home.Dir.File()), "fake-model", "next-model", 1))
	daemon, _ := os.FindProcess(status.PID)
	for _, err := range []error{os.Chtimes(next, time.Time{}, info.ModTime()), os.Rename(next, home.Dir.File()), daemon.Signal(syscall.SIGHUP)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	harness.Eventually(t, "the reload", func() bool { return strings.Contains(home.MustCtl("status"), "next-model") })
	wantPrinted(t, home.MustCtl("ask", "hi"), "next-model")
}
