package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"triggerfish/messages"
)

type vault map[string]string

func (v vault) Get(name string) (string, error) {
	if value, ok := v[name]; ok {
		return value, nil
	}
	return "", fmt.Errorf("no secret %s", name)
}

var keys = vault{"provider:anthropic:apiKey": "sk-ant-1", "provider:openai:apiKey": "sk-oai-2", "provider:openrouter:apiKey": "sk-or-3", "telegram:botToken": "1:tg", "web:search:apiKey": "br-4"}

const minimal = "models:\n  primary: local/llama3\n"

const full = `models:
  primary: {provider: anthropic, model: claude-sonnet-4-5}
  providers:
    anthropic: &slow {timeout: 90s, apiKey: "secret:provider:anthropic:apiKey"}
    local: {endpoint: "http://localhost:11434/", max_classification: restricted}
    my.box: {<<: *slow, baseUrl: "http://10.0.0.2:8000/v1", model: qwen2.5, context_window: 8_000}
  failover: [openai/gpt-4o, my.box]
  failover_config: {max_retries: 0, retry_delay_ms: 50, conditions: [Timeout]}
  classification_models:
    Restricted: {provider: local, model: llama-3.3-70b}
gateway: {port: 0}
channels: {cli: {classification: confidential}}
filesystem:
  default: INTERNAL
  paths: {"~/my.notes/**": PUBLIC}
logging: {level: DEBUG}
`

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("/data", []byte(text), keys)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAListedFolderInTheWrongLetterCaseIsPointedOut(t *testing.T) {
	dir := t.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "finance", "tax"), 0o700); err != nil {
		t.Fatal(err)
	} else if _, err := os.Stat(filepath.Join(dir, "FINANCE")); err == nil {
		t.Skip("letter case does not count on this disk")
	}
	for written, meant := range map[string]string{"Finance/**": "finance?", "Finance/TAX": "finance/tax?", "finance/**": "", "later/**": ""} {
		warned := strings.Join(mustParse(t, minimal+fmt.Sprintf("filesystem: {paths: {%q: RESTRICTED}}", dir+"/"+written)).Warnings, "")
		if (warned == "") != (meant == "") || !strings.HasSuffix(warned, meant) {
			t.Errorf("%s: %q", written, warned)
		}
	}
}

func TestEverySettingArrives(t *testing.T) {
	home, _ := os.UserHomeDir()
	c := mustParse(t, full)
	for _, pair := range [][2]any{
		{fmt.Sprint(c.Models.Primary, c.Models.Failover), "anthropic/claude-sonnet-4-5 [openai/gpt-4o my.box/qwen2.5]"},
		{c.Models.ByLevel[messages.Restricted].String(), "ollama/llama-3.3-70b"},
		{c.Models.Providers["ollama"].Endpoint, "http://localhost:11434/v1"},
		{c.Models.Providers["ollama"].MaxLevel, messages.Restricted},
		{c.Models.Providers["openai"].APIKey, "sk-oai-2"},
		{c.Models.Providers["my.box"], Provider{
			Name: "my.box", Wire: WireOpenAI, APIKey: "sk-ant-1", Model: "qwen2.5", Local: true,
			Endpoint: "http://10.0.0.2:8000/v1", Timeout: 90 * time.Second, ContextWindow: 8000,
		}},
		{c.Models.Retry, Retry{Delay: 50 * time.Millisecond, Conditions: []messages.Fault{messages.Timeout}}},
		{c.Gateway, Listener{"127.0.0.1", 0}},
		{c.Channels[messages.Terminal].Level, messages.Confidential},
		{c.Filesystem, Filesystem{messages.Internal, []PathRule{{filepath.Join(home, "my.notes", "**"), messages.Public}}}},
		{c.LogLevel, LogDebug},
		{c.Secrets, []string{"sk-ant-1", "sk-oai-2"}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
}

func TestDefaults(t *testing.T) {
	c := mustParse(t, minimal+"gateway:\ntools: {}\n")
	got := fmt.Sprint(c.Gateway, len(c.Channels), c.Channels["cli"].Level, c.Filesystem.Default, c.Models.Retry, c.Agents, c.Warnings)
	want := "{127.0.0.1 18789} 1 RESTRICTED CONFIDENTIAL {3 1s [rate_limited server_error timeout]} {main map[main:{main Triggerfish ollama/llama3 RESTRICTED {[] []} [] 0}]} []"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if c := mustParse(t, minimal+"  failover_config: {conditions: []}\n"); len(c.Models.Retry.Conditions) != 0 {
		t.Errorf("no conditions became %v", c.Models.Retry.Conditions)
	}
}

func TestSpellingsOfThePrimary(t *testing.T) {
	for written, want := range map[string]string{
		"anthropic/opus":                 "anthropic/opus",
		"{provider: Anthropic}":          "anthropic/claude-sonnet-4-5",
		"openrouter":                     "openrouter/openai/gpt-5",
		"openai/gpt-5":                   "openrouter/openai/gpt-5",
		"openrouter/meta/llama":          "openrouter/meta/llama",
		"{provider: local, model: 3.10}": "ollama/3.10",
	} {
		c := mustParse(t, "models:\n  providers: {openrouter: {model: openai/gpt-5}}\n  primary: "+written)
		if got := c.Models.Primary.String(); got != want {
			t.Errorf("%s is %s, want %s", written, got, want)
		}
	}
}

func TestEndpoints(t *testing.T) {
	for written, want := range map[string]string{
		"anthropic: {endpoint: 'https://a.example/v1/'}":           "https://a.example",
		"google: {endpoint: 'https://a.example/x/v1beta'}":         "https://a.example/x",
		"zai: {endpoint: 'https://a.example/paas/v4'}":             "https://a.example/paas/v4",
		"own: {endpoint: 'https://a.example/v1/chat/completions'}": "https://a.example/v1",
	} {
		name, _, _ := strings.Cut(written, ":")
		if got := mustParse(t, minimal+"  providers: {"+written+"}").Models.Providers[name].Endpoint; got != want {
			t.Errorf("%s gives %s", written, got)
		}
	}
}

func TestEncodingsReadAlike(t *testing.T) {
	crlf := strings.ReplaceAll(full, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{crlf, "\ufeff" + full, utf16, "---\n" + full + "---\n"} {
		if !reflect.DeepEqual(mustParse(t, text), mustParse(t, full)) {
			t.Errorf("%.20q reads differently", text)
		}
	}
}

func TestTheTypeScriptWizardsFileLoads(t *testing.T) {
	c := mustParse(t, `models:
  primary:
    provider: anthropic
    model: claude-sonnet-4-5
  providers:
    anthropic:
      model: claude-sonnet-4-5
      apiKey: 'secret:provider:anthropic:apiKey'
channels:
  telegram:
    botToken: 'secret:telegram:botToken'
  signal: {account: '+15550100'}
classification:
  mode: personal
web:
  search: {provider: brave, api_key: 'secret:web:search:apiKey'}
plugins:
  obsidian: {enabled: true}
logging:
  level: normal
`)
	if len(c.Warnings) != 3 || !strings.Contains(c.Warnings[0], "line 12: channels.signal") {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestFaultsNameTheirLineAndFix(t *testing.T) {
	const pinned = "models:\n  primary: anthropic\n  classification_models:\n    CONFIDENTIAL: local/small\n"
	for text, want := range map[string]string{
		"":                                 "models.primary: needs a model",
		"models: {primary: google/gemini}": "no secret provider:google:apiKey",
		"models: {primary: {provider: antropic}}":                    "use one of anthropic",
		"models: {primary: mystery}":                                 "write provider/model",
		minimal + "  failovr: []":                                    `line 3: models.failovr: unknown key; did you mean "failover"?`,
		minimal + "schedular: {}":                                    `did you mean "scheduler"?`,
		minimal + "channels: {CLI: {classification: public}}":        `did you mean "cli"?`,
		minimal + "gateway:\n  port: eighty":                         `line 4: gateway.port: "eighty" is not a whole number`,
		minimal + "gateway: {port: 70000}":                           "from 0 to 65535",
		minimal + "gateway: 80":                                      "its keys are host, port",
		minimal + "gateway: {port: 'secret:provider:openai:apiKey'}": "(hidden) is not a whole number",
		minimal + "models: {}":                                       `line 3: "models" is already set on line 1`,
		minimal + "---\nlogging: {}":                                 "second document",
		minimal + "x: &x [*x]":                                       "aliases included",
		minimal + "filesystem: {paths: {notes/**: PUBLIC}}":          "relative path",
		minimal + "filesystem: {paths: {~/a: }}":                     "needs one value",
		minimal + "filesystem: {paths: {~/caf\xe9: PUBLIC}}":         "save the file as UTF-8",
		minimal + "filesystem: {default: SECRET}":                    "use PUBLIC, INTERNAL",
		minimal + "policy:\n  rules: [a]":                            "line 4: policy.rules: is a security setting",
		minimal + "policy: {rules: [a]}":                             "is a security setting",
		minimal + "  providers: {local: {}, ollama: {}}":             "second entry",
		minimal + "gateway: {port: 18790}":                           "also that of the gateway",
		minimal + "channels: {webchat: {port: 18790}}":               "also that of Tidepool",
		minimal + "gateway:\n\u00a0\u00a0port: 1":                    "no-break spaces",
		minimal + "  providers: {openai: {apiKey: '${KEY}'}}":        "sent as it stands",
		minimal + "  providers: {openai: {apiKey: 'Secret:key'}}":    "sent as it stands",
		minimal + "  providers: {local: {timeout: 60}}":              "with its unit",
		minimal + "  providers: {a: {endpoint: x, baseUrl: y}}":      "another spelling",
		minimal + "  providers: {a: {endpoint: 'localhost:1'}}":      "is not a URL",
		pinned: `RESTRICTED: {provider: ollama, model: "small"}`,
		pinned + "  providers: {anthropic: {max_classification: INTERNAL}}\n  failover: [openai]": "would go to openai/gpt-4o",
		pinned + "  providers: {local: {max_classification: INTERNAL}}":                           "takes nothing above INTERNAL",
	} {
		if _, err := Parse("/data", []byte(text), keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	mustParse(t, pinned+"  providers: {anthropic: {max_classification: INTERNAL}}")
	if _, err := Load(Dir(t.TempDir()), keys); !errors.Is(err, ErrNoConfig) {
		t.Errorf("no file: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse("/data", []byte(text), keys); err == nil {
			for _, ref := range append(slices.Clone(c.Models.Failover), c.Models.Primary) {
				if c.Models.Providers[ref.Provider].Endpoint == "" || ref.Model == "" {
					t.Errorf("accepted %v, which leads nowhere", ref)
				}
			}
		}
	})
}
