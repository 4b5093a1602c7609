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
