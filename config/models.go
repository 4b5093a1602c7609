package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"triggerfish/messages"
)

type modelsFile struct {
	Primary   modelFile                    `koanf:"primary"`
	Providers map[string]providerFile      `koanf:"providers"`
	Failover  []modelFile                  `koanf:"failover"`
	Retry     retryFile                    `koanf:"failover_config"`
	ByLevel   map[messages.Level]modelFile `koanf:"classification_models"`
}

// modelFile names a model. Without a provider, Model is read by Models.Resolve.
type modelFile struct {
	Provider string `koanf:"provider"`
	Model    string `koanf:"model" short:"true"`
}

type retryFile struct {
	MaxRetries *int        `koanf:"max_retries"`
	DelayMS    *int        `koanf:"retry_delay_ms"`
	Conditions []condition `koanf:"conditions"`
}

type condition messages.Fault

var conditions = []messages.Fault{messages.RateLimited, messages.ServerError, messages.Timeout}

// UnmarshalText accepts the faults that another try can cure.
func (c *condition) UnmarshalText(text []byte) error {
	fault, err := oneOf(text, conditions...)
	*c = condition(fault)
	return err
}

func (f modelsFile) resolve(r *reader, at keyPath) Models {
	m := Models{
		Providers: map[string]Provider{},
		ByLevel:   map[messages.Level]messages.ModelRef{},
		Retry:     f.Retry.resolve(r, at.with("failover_config")),
	}
	for _, written := range slices.Sorted(maps.Keys(f.Providers)) {
		name, at := providerName(written), at.with("providers", written)
		if _, twice := m.Providers[name]; twice {
			r.fail(at, "is a second entry for %s: merge the two", name)
		}
		m.Providers[name] = f.Providers[written].resolve(r, at, name)
	}
	// As the primary, "openai/gpt-5" may be the model that OpenRouter's entry names.
	if ref, err := m.Resolve(f.Primary.Model); err == nil && f.Primary.Provider == "" {
		m.Primary = ref
	} else {
		m.Primary = f.Primary.resolve(r, at.with("primary"), m)
	}
	for i, model := range f.Failover {
		m.Failover = append(m.Failover, model.resolve(r, at.with("failover", strconv.Itoa(i)), m))
	}
	for _, level := range slices.Sorted(maps.Keys(f.ByLevel)) {
		m.ByLevel[level] = f.ByLevel[level].resolve(r, at.with("classification_models", level.String()), m)
	}
	if len(r.problems) == 0 {
		m.checkLevels(r, at.with("classification_models"), messages.Restricted)
	}
	return m
}

// resolve adds the model's vendor to m.Providers if the file has no entry for it.
func (f modelFile) resolve(r *reader, at keyPath, m Models) messages.ModelRef {
	if r.isUnread(at.with("provider")) || r.isUnread(at.with("model")) {
		return messages.ModelRef{}
	}
	if f == (modelFile{}) {
		r.fail(at, "needs a model, as in anthropic/claude-sonnet-4-5; `tfctl dive` sets one up")
		return messages.ModelRef{}
	}
	prefix, _, _ := strings.Cut(f.Model, "/")
	name := providerName(cmp.Or(f.Provider, prefix))
	_, listed := m.Providers[name]
	if _, known := findVendor(name); known && !listed {
		m.Providers[name] = providerFile{}.resolve(r, at, name)
	}
	written := f.Model
	if f.Provider != "" {
		if _, listed = m.Providers[name]; !listed {
			r.fail(at.with("provider"), "%q is not a provider: use one of %s, or give it an endpoint under models.providers", f.Provider, vendorNames())
			return messages.ModelRef{}
		}
		written = name + "/" + f.Model
	}
	ref, err := m.Resolve(written)
	if err != nil {
		r.fail(at, "%v", err)
	}
	return ref
}

func (f retryFile) resolve(r *reader, at keyPath) Retry {
	retry := Retry{
		MaxRetries: r.number(at.with("max_retries"), f.MaxRetries, 3, 0, 100),
		Delay:      time.Duration(r.number(at.with("retry_delay_ms"), f.DelayMS, 1000, 0, 3_600_000)) * time.Millisecond,
	}
	if f.Conditions == nil {
		retry.Conditions = slices.Clone(conditions)
	}
	for _, c := range f.Conditions {
		retry.Conditions = append(retry.Conditions, messages.Fault(c))
	}
	return retry
}

// Resolve reads "provider/model", a provider's name, or the name of a model
// that the config mentions. The result's provider is one of m.Providers.
func (m Models) Resolve(name string) (messages.ModelRef, error) {
	name = strings.TrimSpace(name)
	if strings.Contains(name, ",") {
		return messages.ModelRef{}, fmt.Errorf("%q names several models: a list is written [first, second]", name)
	}
	prefix, model, _ := strings.Cut(name, "/")
	if p, ok := m.Providers[providerName(prefix)]; ok {
		if model = cmp.Or(strings.TrimSpace(model), p.Model); model == "" {
			return messages.ModelRef{}, fmt.Errorf("%q names no model: write provider/model", name)
		}
		return messages.ModelRef{Provider: p.Name, Model: model}, nil
	}
	mentioned := slices.AppendSeq(append(slices.Clone(m.Failover), m.Primary), maps.Values(m.ByLevel))
	for _, p := range m.Providers {
		mentioned = append(mentioned, messages.ModelRef{Provider: p.Name, Model: p.Model})
	}
	mentioned = slices.DeleteFunc(mentioned, func(ref messages.ModelRef) bool { return name == "" || ref.Model != name })
	switch len(slices.Compact(mentioned)) {
	case 0:
		return messages.ModelRef{}, fmt.Errorf("%q is not a model of a configured provider: write provider/model, as in anthropic/claude-sonnet-4-5", name)
	case 1:
		return mentioned[0], nil
	default:
		return messages.ModelRef{}, fmt.Errorf("%q is a model of several providers: write provider/model", name)
	}
}

// checkLevels refuses a pin that could never be used, and one that keeps a
// level at home while a higher level, up to the ceiling, would leave.
func (m Models) checkLevels(r *reader, at keyPath, ceiling messages.Level) {
	var atHome messages.Level
	for _, level := range messages.Levels {
		ref, pinned := m.ByLevel[level]
		provider := m.Providers[ref.Provider]
		switch {
		case pinned && level.Capped(provider.MaxLevel) < level:
			r.fail(at.with(level.String()), "%s takes nothing above %s: raise its max_classification, or name another provider", provider.Name, provider.MaxLevel)
		case pinned && provider.Local:
			atHome = level
		case !pinned && atHome != 0 && level <= ceiling:
			if remote, leaves := m.remoteFallback(level); leaves {
				home := m.ByLevel[atHome]
				r.fail(at, "%s stays on a local model, but %s would go to %s; add this line under classification_models:\n    %[2]s: {provider: %[4]s, model: %[5]q}",
					atHome, level, remote, home.Provider, home.Model)
			}
		}
	}
}

func (m Models) remoteFallback(level messages.Level) (messages.ModelRef, bool) {
	for _, ref := range append([]messages.ModelRef{m.Primary}, m.Failover...) {
		// A provider has no endpoint only while that is an unread secret.
		if p := m.Providers[ref.Provider]; p.Endpoint != "" && !p.Local && level.Capped(p.MaxLevel) == level {
			return ref, true
		}
	}
	return messages.ModelRef{}, false
}
