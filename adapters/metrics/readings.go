package metrics

import (
	"math"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"triggerfish/messages"
)

// Readings tell how things stand. They cost nothing between scrapes.
type Readings struct {
	Load                             func() messages.Load
	Health                           func() []messages.Health
	Approvals, StoreBytes, FreeBytes func() (int64, error)
}

func (r Readings) register(registry prometheus.Registerer) {
	gauge := func(name, help string, read func() (int64, error)) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			value, err := read()
			if err != nil {
				return math.NaN()
			}
			return float64(value)
		})
	}
	load := func(name, help string, read func() int) {
		gauge(name, help, func() (int64, error) { return int64(read()), nil })
	}
	load("sessions_active", "Sessions in memory.", func() int { return r.Load().Sessions })
	load("outbox_depth", "Messages waiting for a channel.", func() int { return r.Load().Outbox })
	load("inbox_depth", "Messages accepted and not yet answered.", func() int { return r.Load().Inbox })
	load("commit_queue_depth", "Commits waiting for the disk.", func() int { return r.Load().Commits })
	load("teams_active", "Teams that are running or paused.", func() int { return r.Load().Teams })
	load("team_members", "Members of the teams that are running or paused.", func() int { return r.Load().Members })
	gauge("approvals_waiting", "Approvals that wait for the owner.", r.Approvals)
	gauge("store_size_bytes", "Room that the store takes on its disk.", r.StoreBytes)
	gauge("disk_free_bytes", "Room left on the store's disk.", r.FreeBytes)
	registry.MustRegister(health{r.Health, prometheus.NewDesc("healthy", "1 if a part is well, 0 if it is starting, degraded or down.", []string{"part"}, nil)})
}

// health makes its series anew at each scrape, so a part that is gone has none.
type health struct {
	parts func() []messages.Health
	desc  *prometheus.Desc
}

func (h health) Describe(out chan<- *prometheus.Desc) { out <- h.desc }

func (h health) Collect(out chan<- prometheus.Metric) {
	unwell := map[string]bool{}
	for _, part := range h.parts() {
		label := partLabel(part.Name)
		if _, known := unwell[label]; !known && len(unwell) >= maxNames {
			label = "other"
		}
		unwell[label] = unwell[label] || part.Condition != messages.Healthy
	}
	for label, bad := range unwell {
		well := 1.0
		if bad {
			well = 0
		}
		out <- prometheus.MustNewConstMetric(h.desc, prometheus.GaugeValue, well, label)
	}
}

// partLabel keeps a part's whole name only where the config gave it. What
// follows any other kind may be the id of a session, a job or a person.
func partLabel(name string) string {
	kind, _, _ := strings.Cut(name, "/")
	if kind == "channel" || kind == "mcp" || kind == "model" {
		return strings.ToValidUTF8(name, "?")
	}
	return kind
}
