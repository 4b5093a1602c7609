package main

import (
	"time"

	"github.com/prometheus/procfs"
)

const mebibyte = 1 << 20

// process is the id of the process under measurement.
type process int

// cpu is the user and system time that it has used.
func (p process) cpu() (time.Duration, error) {
	proc, err := procfs.NewProc(int(p))
	if err != nil {
		return 0, err
	}
	stat, err := proc.Stat()
	return time.Duration(stat.CPUTime() * float64(time.Second)), err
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
