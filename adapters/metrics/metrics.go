// Package metrics counts the daemon's events for Prometheus. No label holds a
// session's id or anything that a person or a model wrote.
package metrics

import (
	"net/http"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"triggerfish/messages"
)

const (
	prefix = "triggerfish_"
	// maxNames bounds the distinct names of providers, models and channels, and those of parts.
	// Later ones count as "other".
	maxNames = 256
)

// Metrics is the daemon's counters.
type Metrics struct {
	registry *prometheus.Registry

	accepted                                              prometheus.Counter
	turnSeconds, recoverySeconds                          prometheus.Histogram
	modelSeconds                                          *prometheus.HistogramVec
	turns, modelCalls, tokens, decisions, rises, restarts *prometheus.CounterVec
	transitions, runs, sends, webhooks                    *prometheus.CounterVec

	mu    sync.Mutex
	names map[string]bool
}

// New makes the counters. Only a scrape takes the readings.
func New(now Readings) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own := prometheus.WrapRegistererWithPrefix(prefix, registry)
	with := promauto.With(own)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: []float64{.001, .005, .025, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300}}
	}
	now.register(own)
	with.NewGauge(prometheus.GaugeOpts{
		Name: "build_info", Help: "The running release.", ConstLabels: prometheus.Labels{"version": messages.Version},
	}).Set(1)

	m := &Metrics{
		registry:     registry,
		accepted:     counter("messages_accepted_total", "Messages committed to the inbox.").WithLabelValues(),
		turns:        counter("turns_total", "Messages whose work has ended.", "outcome"),
		turnSeconds:  with.NewHistogram(seconds("turn_duration_seconds", "Time from accepting a message to the end of its turn.")),
		modelCalls:   counter("model_calls_total", "Attempts at a model call, by ok or the fault.", "provider", "model", "result"),
		modelSeconds: with.NewHistogramVec(seconds("model_call_duration_seconds", "Time of one attempt at a model call."), []string{"provider", "model"}),
		tokens:       counter("tokens_total", "Tokens used. Input includes cached.", "provider", "model", "kind"),
		decisions:    counter("decisions_total", "Decisions of the gate.", "flow", "verdict"),
		rises:        counter("label_rises_total", "Rises of a session's label, by the level reached.", "level"),
		restarts:     counter("actor_restarts_total", "Actors restarted by their supervisor.", "kind"),
		names:        map[string]bool{},

		transitions:     counter("team_transitions_total", "Teams that entered a state.", "state"),
		runs:            counter("trigger_runs_total", "Runs of the wake-up, cron jobs and webhooks that have ended.", "kind", "outcome"),
		sends:           counter("channel_sends_total", "Attempts to hand a message, or a part of one, to a channel.", "channel", "result"),
		webhooks:        counter("webhook_answers_total", "Answers to webhook deliveries, by HTTP status.", "code"),
		recoverySeconds: with.NewHistogram(seconds("member_recovery_seconds", "Time from a team member's failure until it is working again.")),
	}
	m.startAtZero()
	return m
}

// startAtZero makes the known series, so that rate() sees their first event.
func (m *Metrics) startAtZero() {
	for _, outcome := range []messages.Outcome{messages.Answered, messages.Failed, messages.Cancelled} {
		m.turns.WithLabelValues(string(outcome))
	}
	for _, flow := range []messages.Flow{messages.ToolFlow, messages.ModelFlow, messages.MessageFlow} {
		for _, verdict := range []messages.Verdict{messages.Allowed, messages.AboveClearance, messages.WriteDown, messages.Forbidden} {
			m.decisions.WithLabelValues(string(flow), string(verdict))
		}
	}
	for _, level := range messages.Levels {
		m.rises.WithLabelValues(level.String())
	}
	for _, state := range []messages.TeamState{messages.TeamRunning, messages.TeamPaused, messages.TeamCompleted, messages.TeamDisbanded, messages.TeamTimedOut} {
		m.transitions.WithLabelValues(string(state))
	}
	for _, kind := range []string{"wake_up", "cron", "webhook"} {
		for _, outcome := range []messages.RunOutcome{messages.RunReported, messages.RunSilent, messages.RunFailed} {
			m.runs.WithLabelValues(kind, string(outcome))
		}
	}
	m.runs.WithLabelValues("wake_up", string(messages.RunSkipped))
	m.runs.WithLabelValues("cron", string(messages.RunReminded))
	for _, kind := range []string{"session", "team", "member"} {
		m.restarts.WithLabelValues(kind)
	}
	for _, code := range []string{"200", "400", "401", "404", "409", "413", "429", "503"} {
		m.webhooks.WithLabelValues(code)
	}
}

// Handler serves the counters.
func (m *Metrics) Handler() http.Handler {
	// A compressor costs more memory than the page is long.
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// CountWebhooks counts the handler's answers. Anyone may ask, so nothing of the request is a label.
func (m *Metrics) CountWebhooks(handler http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.webhooks, handler)
}

// Observe counts an event.
func (m *Metrics) Observe(event messages.Event) {
	switch e := event.(type) {
	case messages.MessageAccepted:
		m.accepted.Inc()
	case messages.TurnEnded:
		m.turns.WithLabelValues(string(e.Outcome)).Inc()
		m.turnSeconds.Observe(e.Took.Seconds())
	case messages.ModelCalled:
		m.modelCalled(e)
	case messages.Decided:
		m.decisions.WithLabelValues(string(e.Flow), string(e.Verdict)).Inc()
	case messages.LabelRose:
		m.rises.WithLabelValues(e.Rise.To.Level.String()).Inc()
	case messages.ActorRestarted:
		m.restarts.WithLabelValues(e.Kind).Inc()
	case messages.TeamChanged:
		m.transitions.WithLabelValues(string(e.State)).Inc()
	case messages.MemberRecovered:
		m.recoverySeconds.Observe(e.Took.Seconds())
	case messages.RunEnded:
		m.runs.WithLabelValues(triggerKind(e.Job), string(e.Outcome)).Inc()
	case messages.SendTried:
		m.sends.WithLabelValues(m.bounded(e.Channel), sendResult(e.Failure)).Inc()
	case messages.Health:
		// A channel's series start with it, so that rate() sees its first failure.
		if channel, ok := strings.CutPrefix(e.Name, "channel/"); ok && e.Condition == messages.Starting {
			for _, result := range []string{"ok", "throttled", "failed"} {
				m.sends.WithLabelValues(m.bounded(channel), result)
			}
		}
	}
}

func sendResult(failure *messages.ChannelError) string {
	switch {
	case failure == nil:
		return "ok"
	case failure.Mishap == messages.Throttled:
		return "throttled"
	}
	return "failed"
}

func triggerKind(job string) string {
	switch {
	case job == messages.WakeUp:
		return "wake_up"
	case strings.HasPrefix(job, messages.WebhookPrefix):
		return "webhook"
	}
	return "cron"
}

func (m *Metrics) modelCalled(e messages.ModelCalled) {
	provider, model, result := m.bounded(e.Model.Provider), m.bounded(e.Model.Model), "ok"
	if e.Fault != "" {
		result = string(e.Fault)
	}
	m.modelCalls.WithLabelValues(provider, model, result).Inc()
	m.modelSeconds.WithLabelValues(provider, model).Observe(e.Took.Seconds())
	// The counts are a provider's word, and a counter panics on a negative one.
	m.tokens.WithLabelValues(provider, model, "input").Add(float64(max(e.Usage.Input, 0)))
	m.tokens.WithLabelValues(provider, model, "output").Add(float64(max(e.Usage.Output, 0)))
	m.tokens.WithLabelValues(provider, model, "cached").Add(float64(max(e.Usage.Cached, 0)))
}

func (m *Metrics) bounded(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.names[name] && len(m.names) == maxNames {
		return "other"
	}
	m.names[name] = true
	return name
}
