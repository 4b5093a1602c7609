package config

import (
	"slices"
	"strings"
)

// Vendor is a provider that is known by name.
type Vendor struct {
	Name, Title string
	Wire        Wire
	Endpoint    string // as in Provider
	KeyEnv      string // the variable in which people usually keep its key
	Model       string // a good one to start with
	// ContextWindow is a number of tokens that its usual models all hold.
	ContextWindow int
	// Local says that it runs on the owner's machine. The others need a key.
	Local bool
}

// Vendors lists them all, in the order in which to offer them.
var Vendors = []Vendor{
	{"anthropic", "Anthropic", WireAnthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-sonnet-4-5", 200_000, false},
	{"openai", "OpenAI", WireOpenAI, "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-4o", 128_000, false},
	{"google", "Google Gemini", WireGoogle, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "gemini-2.5-pro", 1_000_000, false},
	{"fireworks", "Fireworks", WireOpenAI, "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", "accounts/fireworks/models/gpt-oss-120b", 128_000, false},
	{"openrouter", "OpenRouter", WireOpenAI, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-4.5", 128_000, false},
	{"zenmux", "ZenMux", WireOpenAI, "https://zenmux.ai/api/v1", "ZENMUX_API_KEY", "openai/gpt-5", 128_000, false},
	{"zai", "Z.AI", WireOpenAI, "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY", "glm-4.7", 128_000, false},
	{"ollama", "Ollama", WireOpenAI, "http://localhost:11434/v1", "", "llama3.1", smallContext, true},
	{"lmstudio", "LM Studio", WireOpenAI, "http://localhost:1234/v1", "", "openai/gpt-oss-20b", smallContext, true},
}

// smallContext is assumed of a server that could be running anything.
const smallContext = 32_768

// findVendor describes any unknown name as an OpenAI-compatible server.
func findVendor(name string) (Vendor, bool) {
	if i := slices.IndexFunc(Vendors, func(v Vendor) bool { return v.Name == name }); i >= 0 {
		return Vendors[i], true
	}
	return Vendor{Wire: WireOpenAI, ContextWindow: smallContext}, false
}

func vendorNames() string {
	names := make([]string, len(Vendors))
	for i, vendor := range Vendors {
		names[i] = vendor.Name
	}
	return strings.Join(names, ", ")
}

// providerName reduces the spellings of a provider's name to one.
func providerName(written string) string {
	name := strings.ToLower(strings.TrimSpace(written))
	if name == "local" {
		return "ollama"
	}
	return name
}
