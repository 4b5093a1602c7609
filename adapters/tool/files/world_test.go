package files

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"triggerfish/config"
	"triggerfish/messages"
)

type memoryStore struct {
	messages.Reader
	values sync.Map
}

func (s *memoryStore) Get(key string) ([]byte, error) {
	value, _ := s.values.Load(key)
	data, _ := value.([]byte)
	return data, nil
}

func (s *memoryStore) Save(_ context.Context, writes ...messages.Write) error {
	for _, w := range writes {
		s.values.Store(w.Key, w.Value)
	}
	return nil
}

// world is a home folder with its file tools.
type world struct {
	*Files
	t     testing.TB
	tools map[string]messages.Tool
}

type object = map[string]any

func newWorld(t testing.TB) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{t: t, tools: map[string]messages.Tool{}}
	w.check(err)
	cfg := &config.Config{Dir: config.Dir(filepath.Join(home, ".triggerfish"))}
	cfg.Agents.ByID = map[string]config.Agent{"main": {}, "work": {}}
	cfg.Filesystem.Default = messages.Confidential
	for pattern, level := range map[string]messages.Level{
		"shared": messages.Public, "shared/**/*.key": messages.Restricted, "notes/**": messages.Internal,
		"Tax [2026]/**": messages.Restricted, "clients/*/pay": messages.Restricted, ".aws/config": messages.Internal,
	} {
		cfg.Filesystem.Paths = append(cfg.Filesystem.Paths, config.PathRule{Pattern: filepath.Join(home, pattern), Level: level})
	}
	w.Files, err = New(cfg, &memoryStore{})
	w.check(err)
	w.home = home
	for _, tool := range w.Tools() {
		w.tools[tool.Spec.Name] = tool
	}
	return w
}

func owner(level messages.Level) messages.Caller {
	return messages.Caller{Standing: messages.Standing{Role: messages.Owner, Clearance: messages.Restricted}, Agent: "main", Label: messages.Label{Level: level}}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// at makes the folder for a path under home.
func (w *world) at(name string) string {
	path := filepath.Join(w.home, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (w *world) put(name, text string) { w.check(os.WriteFile(w.at(name), []byte(text), 0o600)) }

func (w *world) link(name, to string) { w.check(os.Symlink(filepath.Join(w.home, to), w.at(name))) }

func (w *world) plan(caller messages.Caller, tool string, args object) messages.Plan {
	w.t.Helper()
	text, unencodable := json.Marshal(args)
	plan, err := w.tools[tool].Plan(w.t.Context(), caller, string(text))
	w.check(errors.Join(unencodable, err))
	return plan
}

func (w *world) run(caller messages.Caller, tool string, args object) messages.Result {
	w.t.Helper()
	result, err := w.plan(caller, tool, args).Run(w.t.Context())
	w.check(err)
	return result
}
