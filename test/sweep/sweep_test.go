//go:build sweep && linux

// Package sweep times each wire format, channel, tool and tfctl verb through
// the built programs, at a usual size and at ten times it. A case prints one
// line: the median time and CPU time at each size, and how the CPU time grew.
package sweep

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"triggerfish/messages"
	"triggerfish/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// A trial prepares one run, off the clock, and returns the part that is timed.
type trial struct {
	name    string
	prepare func(w *world) (timed func())
}

// sweep runs each trial in turn in the two worlds that build makes.
func sweep(b *testing.B, build func(b *testing.B, size int) *world, trials []trial) {
	usual, tenfold := build(b, 1), build(b, 10)
	for _, trial := range trials {
		b.Run(trial.name, func(b *testing.B) {
			var small, large costs
			run := func() {
				small.measure(usual.within(b), trial)
				large.measure(tenfold.within(b), trial)
			}
			run()
			small, large = costs{}, costs{} // that one warmed up
			for b.Loop() {
				run()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(small.clock), "1x-ms")
			b.ReportMetric(median(small.cpu), "1x-cpu-ms")
			b.ReportMetric(median(large.clock), "x10-ms")
			b.ReportMetric(median(large.cpu), "x10-cpu-ms")
			b.ReportMetric(median(large.cpu)/median(small.cpu), "x10/1x-cpu")
		})
	}
}

// costs has an item for each run. The CPU time is that of the daemon and of
// tfctl, without the fakes'.
type costs struct{ clock, cpu []time.Duration }

func (c *costs) measure(w *world, trial trial) {
	w.serial++
	timed := trial.prepare(w)
	pid, before := w.daemonCPU()
	ctl, start := endedChildrenCPU(w.b), time.Now()
	timed()
	c.clock = append(c.clock, time.Since(start))
	ctl = endedChildrenCPU(w.b) - ctl
	nowPID, daemon := w.daemonCPU()
	if nowPID == pid {
		daemon -= before
	}
	c.cpu = append(c.cpu, ctl+daemon)
}

func median(times []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

func endedChildrenCPU(b *testing.B) time.Duration {
	var usage unix.Rusage
	check(b, unix.Getrusage(unix.RUSAGE_CHILDREN, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// daemonCPU is zero while no daemon runs. It includes the daemon's commands,
// which the kernel counts only in steps of 10 ms.
func (w *world) daemonCPU() (pid int, spent time.Duration) {
	stat, running := statOf(w.pid)
	if !running {
		if _, _, code := w.Ctl("status"); code != 0 {
			return 0, 0
		}
		w.pid = shown[messages.Status](w, "status").PID
		stat, _ = statOf(w.pid)
	}
	var own unix.Timespec
	check(w.b, unix.ClockGettime(int32(^w.pid<<3|2), &own)) // the clock that clock_getcpuclockid(3) gives
	return w.pid, time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*10*time.Millisecond
}

func statOf(pid int) (stat procfs.ProcStat, running bool) {
	process, err := procfs.NewProc(pid)
	if err == nil {
		stat, err = process.Stat()
	}
	return stat, err == nil && stat.State != "Z"
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
