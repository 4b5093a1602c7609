package main

import "os/exec"

var (
	slowLatency    = onSlowDisk(latency, row{name: "With a 5 ms sync: one turn, median", unit: "ms"})
	slowThroughput = onSlowDisk(throughput, row{name: "With a 5 ms sync: turns a second, 64 conversations", unit: "/s", moreIsBetter: true})
)

// onSlowDisk keeps the first figure of a workload.
func onSlowDisk(w workload, figure row) workload {
	return workload{rows: []row{figure}, slowDisk: true, measure: func(t *trial) ([]float64, error) {
		figures, err := w.measure(t)
		return figures[:min(len(figures), 1)], err
	}}
}

// slowSyncs has strace hold each sync for 5 ms. It stops the program for no
// other call, and with -D the program is still the process that was started.
func slowSyncs(cmd *exec.Cmd) (err error) {
	const syncs = "fsync,fdatasync,msync"
	cmd.Args = append([]string{"strace", "-D", "-f", "--seccomp-bpf", "-qq", "-o", "/dev/null", "-e", "trace=" + syncs, "-e", "inject=" + syncs + ":delay_exit=5000"}, cmd.Args...)
	cmd.Path, err = exec.LookPath("strace")
	return err
}
