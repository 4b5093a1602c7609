package main

import (
	"time"

	"github.com/prometheus/procfs"
)

const mebibyte = 1 << 20

// process is the id of the process under measurement.
type process int

// cpu is how long its threads have run. The scheduler counts in nanoseconds,
// where the process's own total moves in steps of 10 ms.
func (p process) cpu() (total time.Duration, err error) {
	threads, err := procfs.AllThreads(int(p))
	if err != nil {
		return 0, err
	}
	for _, thread := range threads {
		stat, err := thread.Schedstat()
		if err != nil {
			return 0, err
		}
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total, nil
}

// memory is in MiB. Private memory leaves out the pages that a file backs.
type memory struct{ resident, private, peak float64 }

func (p process) memory() (memory, error) {
	proc, err := procfs.NewProc(int(p))
	if err != nil {
		return memory{}, err
	}
	status, err := proc.NewStatus()
	return memory{
		resident: float64(status.VmRSS) / mebibyte,
		private:  float64(status.RssAnon) / mebibyte,
		peak:     float64(status.VmHWM) / mebibyte,
	}, err
}
