package logging

import (
	"fmt"
	"strings"
	"testing"

	"triggerfish/config"
)

func TestReaderMissesNothingWhileTheLogRotates(t *testing.T) {
	const total = 3000 // of 1.5 KB: four rotations
	dir := config.Dir(t.TempDir())
	log, written := Open(dir, nil), make(chan struct{})
	defer log.Close()
	go func() {
		defer close(written)
		for i := range total {
			log.Logger().Info(strings.Repeat("x", 1500), "n", i)
		}
	}()
	reader, seen := Reader{Dir: dir}, 0
	for last := false; !last; {
		select {
		case <-written:
			last = true
		default:
		}
		records, err := reader.Next()
		for _, record := range records {
			if !strings.HasSuffix(record.Line, fmt.Sprint(" n=", seen)) {
				err = fmt.Errorf("line %d is %.60s", seen, record.Line)
			}
			seen++
		}
		if err != nil {
			<-written
			t.Fatal(err)
		}
	}
	if seen != total {
		t.Errorf("read %d lines", seen)
	}
}
