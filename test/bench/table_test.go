package main

import (
	"strings"
	"testing"
)

func TestTableJudgesMediansInEachRowsDirection(t *testing.T) {
	var out strings.Builder
	err := printTable(&out, []result{
		{row{name: "Alone", unit: "ms", target: 9, atMost: 2}, []float64{3}, nil},
		{row{name: "Time", unit: "ms", target: 5, atMost: 1}, []float64{90, 0.5, 1}, []float64{5}},
		{row{name: "Rate", unit: "/s", target: 10, moreIsBetter: true}, []float64{1000, 3000}, []float64{250}},
	})
	want := "Triggerfish PicoClaw Advantage Target Alone 3.00 ms 2 ms, MISSED Time 1.00 ms 5.00 ms 5.00x 5x, met; 1 ms, met Rate 2000 /s 250 /s 8.00x 10x, MISSED"
	if got := strings.Join(strings.Fields(out.String()), " "); err != nil || got != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}
