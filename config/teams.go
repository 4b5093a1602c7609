package config

import "time"

type teamsFile struct {
	Liveness *int `koanf:"liveness_seconds"`
}

func (f teamsFile) resolve(r *reader, at keyPath) time.Duration {
	if f.Liveness == nil {
		return 30 * time.Second
	}
	if *f.Liveness < 1 || *f.Liveness > 3600 {
		r.fail(at.with("liveness_seconds"), "%d is not a number of seconds from 1 to 3600", *f.Liveness)
	}
	return time.Duration(*f.Liveness) * time.Second
}
