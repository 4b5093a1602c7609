// Bench measures triggerfishd, beside PicoClaw when given its path, and prints
// a table. It needs Linux's /proc. docs/benchmarks.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// workloads is the table, top to bottom. Each has a file of its own.
var workloads = []workload{
	latency, throughput, crowd, idle, startup, prompt, telegramTurn, telegramCrash, longHistory, handOver, teams, idleJobs, dueJobs, webhooks, manySkills, ctl,
	multitude, saturation, archive, slowLatency, slowThroughput,
}

// workload is one thing done to a freshly started agent, and the rows it fills.
type workload struct {
	rows []row
	// telegram gives the agent a bot.
	telegram bool
	// config is more sections for triggerfish.yaml.
	config string
	// slowDisk makes each sync take 5 ms longer.
	slowDisk bool
	// oursOnly leaves the peer out.
	oursOnly bool
	// measure returns a figure for each row.
	measure func(*trial) ([]float64, error)
}

// peerAttempts allows for PicoClaw, which sometimes deadlocks under parallel turns.
const peerAttempts = 8

type bench struct {
	ours, peer agent // peer may be nil
	runs       int
	dir        string // holds the agents' homes
}

func main() {
	daemon := flag.String("daemon", "bin/triggerfishd", "path of triggerfishd")
	peer := flag.String("picoclaw", "", "path of picoclaw, to compare with")
	rows := flag.String("rows", "", "measure only the rows that match this regular expression")
	runs := flag.Int("runs", 3, "runs of each workload; the median is shown")
	flag.Parse()
	if err := run(*daemon, *peer, *rows, *runs); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(daemon, peer, rows string, runs int) error {
	wanted, err := regexp.Compile("(?i)" + rows)
	if err != nil {
		return err
	}
	if runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	// Not the system's temporary folder: that may be memory, where a sync is free.
	dir, err := filepath.Abs(filepath.Dir(daemon))
	if err != nil {
		return err
	}
	b := bench{ours: triggerfish(daemon), runs: runs, dir: dir}
	if peer != "" {
		b.peer = picoclaw(peer)
	}
	var results []result
	for _, w := range workloads {
		if !slices.ContainsFunc(w.rows, func(r row) bool { return wanted.MatchString(r.name) }) {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring:", w.rows[0].name)
		measured, err := b.compare(w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.rows[0].name, err)
		}
		results = append(results, measured...)
	}
	if len(results) == 0 {
		return fmt.Errorf("no row matches %q: docs/benchmarks.md lists them", rows)
	}
	return printTable(os.Stdout, results)
}

// compare runs the agents in turn, so that a drift in the machine's speed hits both.
func (b bench) compare(w workload) ([]result, error) {
	results := make([]result, len(w.rows))
	for range b.runs {
		ours, err := b.measure(w, b.ours, 1)
		if err != nil {
			return nil, fmt.Errorf("triggerfishd: %w", err)
		}
		for i, figure := range ours {
			results[i].row, results[i].ours = w.rows[i], append(results[i].ours, figure)
		}
		if b.peer == nil || w.oursOnly {
			continue
		}
		theirs, err := b.measure(w, b.peer, peerAttempts)
		if err != nil {
			return nil, fmt.Errorf("picoclaw: %w", err)
		}
		for i, figure := range theirs {
			results[i].theirs = append(results[i].theirs, figure)
		}
	}
	return results, nil
}

func (b bench) measure(w workload, a agent, attempts int) ([]float64, error) {
	figures, err := runTrial(a, b.dir, w)
	if err != nil && attempts > 1 {
		fmt.Fprintln(os.Stderr, "the peer failed; trying again")
		return b.measure(w, a, attempts-1)
	}
	return figures, err
}
