// Package chaos puts the built daemon under every kind of work at once, while
// its model and its channel fail, and then checks that each promise has held.
package chaos

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"triggerfish/test/harness"
)

var (
	seed  = flag.Uint64("seed", 1, "of the work, the faults and the moments of the kills")
	kills = flag.Int("kills", 12, "how often the daemon is killed")
	soak  = flag.Duration("soak", 0, "how long the daemon runs without a kill")
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

func TestNothingIsLostRepeatedOrLeakedOverManyKills(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }
	stop := w.startLoad()
	for i := range *kills {
		if i%4 == 3 { // while it starts, and recovers
			early := w.home.Command(t.Context(), "triggerfishd")
			if err := early.Start(); err != nil {
				t.Fatal(err)
			}
			pause(80 * time.Millisecond)
			_ = early.Process.Kill()
			_ = early.Wait()
			continue
		}
		w.home.Start()
		pause(1200 * time.Millisecond)
		w.home.Kill()
	}
	w.home.Start()
	stop()
	w.verify()
}

func TestMemoryGoroutinesAndDescriptorsStayFlat(t *testing.T) {
	if *soak == 0 {
		t.Skip("it needs -soak")
	}
	w := newWorld(t)
	w.home.Start()
	stop := w.startLoad()
	const samples = 120
	series := map[string][]float64{"go_memstats_heap_inuse_bytes": nil, "go_goroutines": nil, "process_open_fds": nil}
	for range samples {
		time.Sleep(*soak / samples)
		metrics := w.home.Metrics()
		tables, _ := filepath.Glob(filepath.Join(w.home.Dir.Store(), "*.sst"))
		for name := range series {
			value, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1], 64)
			if name == "process_open_fds" { // Badger keeps each file of what is stored open
				value -= float64(len(tables))
			}
			series[name] = append(series[name], value)
		}
	}
	stop()
	for name, values := range series {
		var medians []float64
		for quarter := range slices.Chunk(values, samples/4) {
			medians = append(medians, slices.Sorted(slices.Values(quarter))[len(quarter)/2])
		}
		// In the first quarter the sessions in memory are still growing to their number.
		if t.Logf("%s, the median of each quarter: %.0f", name, medians); medians[3] > 1.25*medians[1] {
			t.Errorf("%s grew", name)
		}
	}
	w.verify()
}
