package runtime

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"triggerfish/messages"
)

// healthBoard keeps the last word from each part of the daemon.
type healthBoard struct {
	mu    sync.Mutex
	parts map[string]messages.Health
}

func (b *healthBoard) observe(event messages.Event) {
	if health, ok := event.(messages.Health); ok {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.parts == nil {
			b.parts = map[string]messages.Health{}
		}
		if b.parts[health.Name] = health; health.Condition == "" {
			delete(b.parts, health.Name)
		}
	}
}

// forget drops the parts that a reload replaces.
func (b *healthBoard) forget(prefix string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.parts, func(name string, _ messages.Health) bool { return strings.HasPrefix(name, prefix) })
}

func (b *healthBoard) list(redact func(string) string) []messages.Health {
	b.mu.Lock()
	defer b.mu.Unlock()
	parts := slices.AppendSeq([]messages.Health{}, maps.Values(b.parts))
	for i := range parts {
		parts[i].Cause = redact(parts[i].Cause)
	}
	slices.SortFunc(parts, func(a, b messages.Health) int { return strings.Compare(a.Name, b.Name) })
	return parts
}

// parts is the health of each part, as the status and the metrics tell it.
func (d *daemon) parts() []messages.Health {
	d.health.observe(d.diskHealth())
	d.health.observe(d.skills.Health())
	return d.health.list(d.log.Redact)
}

// diskHealth is news only while the store has no room.
func (d *daemon) diskHealth() messages.Health {
	if err := d.store.Room(); err != nil {
		return messages.Health{Name: "disk", Condition: messages.Down, Cause: err.Error(), Advice: "New messages are refused until there is room."}
	}
	return messages.Health{Name: "disk"}
}
