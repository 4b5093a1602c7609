// Package config turns triggerfish.yaml into one validated, immutable value,
// and edits the file without disturbing its comments.
package config

import (
	"time"

	"triggerfish/messages"
)

// Config is the whole configuration, with defaults filled in, every spelling
// reduced to one, and secrets resolved. Nothing changes it after Load.
type Config struct {
	Dir        Dir
	Models     Models
	Gateway    Listener
	Tidepool   Tidepool
	Channels   map[string]Channel // by name; always has messages.Terminal
	Agents     Agents
	Filesystem Filesystem
	Web        Web
	Policy     Policy
	Budget     Budget
	MCP        []MCPServer // in the order of their names
	// Liveness is the time within which a failed session is working again.
	Liveness  time.Duration
	Scheduler Scheduler
	Skills    Skills
	Retention Retention
	Update    Source // zero where none is set
	LogLevel  LogLevel

	// Warnings name the parts of the file that have no effect.
	Warnings []string
	// Secrets holds every secret value in the config, for the log to redact.
	Secrets []string
}

// Listener is an address to serve on.
type Listener struct {
	Host string
	Port int // 0 is any free port
}

// Models says which model answers, and which take over.
type Models struct {
	Primary   messages.ModelRef
	Providers map[string]Provider // has every provider that a ModelRef here names
	Failover  []messages.ModelRef
	Retry     Retry
	ByLevel   map[messages.Level]messages.ModelRef
}

// Wire is a request format. Every provider speaks one of the three.
type Wire string

// The wire formats.
const (
	WireAnthropic Wire = "anthropic"
	WireOpenAI    Wire = "openai"
	WireGoogle    Wire = "google"
)

// Provider is a service that runs models.
type Provider struct {
	Name   string // as in the file, "local" being "ollama"
	Wire   Wire
	APIKey string
	// Model is the model meant where only the provider is named.
	Model string
	// Local says that it runs on this machine or on a private network.
	Local bool
	// Endpoint is the API root as the wire's SDK takes it, with no slash at the
	// end: up to and including "/v1" for OpenAI's, and without a version for
	// Anthropic's and Google's.
	Endpoint string
	// Timeout is how long a call may go without progress.
	Timeout       time.Duration
	ContextWindow int            // in tokens
	MaxLevel      messages.Level // zero where not stated
}

// Retry is failover_config.
type Retry struct {
	MaxRetries int
	Delay      time.Duration
	Conditions []messages.Fault
}

// Agents lists who can be talked to.
type Agents struct {
	Default string
	ByID    map[string]Agent // always has Default
}

// Agent is one identity, with its own workspace.
type Agent struct {
	ID             string
	Name           string
	Model          messages.ModelRef // the primary where it names none
	Ceiling        messages.Level
	Tools          ToolChoice
	AllowUntrusted Grants
	DailyTokens    int64 // zero is no limit
}

// Filesystem classifies the owner's files.
type Filesystem struct {
	Default messages.Level
	Paths   []PathRule
}

// PathRule gives a level to the paths that match a pattern.
type PathRule struct {
	Pattern string // absolute, with "~" expanded; a glob in which ** crosses folders
	Level   messages.Level
}

// LogLevel is how much the log says: quiet, normal, verbose or debug.
type LogLevel string
