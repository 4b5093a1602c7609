package runtime

import (
	"triggerfish/adapters/metrics"
	"triggerfish/messages"
)

func (d *daemon) readings() metrics.Readings {
	return metrics.Readings{
		Load: d.load, Health: d.parts, StoreBytes: d.store.Bytes, FreeBytes: d.store.FreeBytes,
		Approvals: func() (int64, error) {
			waiting, err := messages.Approvals.List(d.store, "")
			return int64(len(waiting)), err
		},
	}
}

// parts is the health of each part, as the status and the metrics tell it.
func (d *daemon) parts() []messages.Health {
	d.health.observe(d.diskHealth())
	d.health.observe(d.skills.Health())
	return d.health.list(d.log.Redact)
}
