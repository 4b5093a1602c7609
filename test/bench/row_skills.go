package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing/fstest"
	"time"
)

var manySkills = workload{
	oursOnly: true,
	rows: []row{
		{name: "Start-up that 1,000 skills add", unit: "ms", atMost: 50},
		{name: "A turn with 1,000 skills against none", unit: "times", atMost: 1.2},
	},
	measure: func(t *trial) ([]float64, error) {
		start, turn, err := t.restartAndTurn()
		if err != nil {
			return nil, err
		}
		files := fstest.MapFS{}
		for i := range 1000 {
			text := fmt.Appendf(nil, "---\ndescription: Does task %d when asked\n---\n%s", i, strings.Repeat("One more step.\n", 300))
			files[fmt.Sprintf("skill-%d/SKILL.md", i)] = &fstest.MapFile{Data: text}
		}
		if err := os.CopyFS(dataDir(t.site).Join("skills"), files); err != nil {
			return nil, err
		}
		startWith, turnWith, err := t.restartAndTurn()
		return []float64{max(startWith-start, 0), turnWith / turn}, err
	},
}

// restartAndTurn gives the median times from a restart to the first answer, and of a turn.
func (t *trial) restartAndTurn() (start, turn float64, err error) {
	var starts []float64
	for range 9 {
		if err := cmp.Or(t.crash(), t.awaitGateway(), t.oneTurn()); err != nil {
			return 0, 0, err
		}
		starts = append(starts, milliseconds(time.Since(t.started)))
	}
	turns, err := latency.measure(t)
	if err != nil {
		return 0, 0, err
	}
	return median(starts), turns[0], nil
}
