package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// row is a line of the table.
type row struct {
	name, unit string
	// target is how many times better than the peer we must be, or 0 for none.
	target       float64
	moreIsBetter bool
	// atMost and atLeast are targets for our figure alone, or 0 for none.
	atMost, atLeast float64
}

// result holds a row's figure from each run.
type result struct {
	row
	ours, theirs []float64
}

// advantage is how many times better our figure is than the peer's.
func (r result) advantage() float64 {
	if r.moreIsBetter {
		return median(r.ours) / median(r.theirs)
	}
	return median(r.theirs) / median(r.ours)
}

// verdict judges each target that there are figures for.
func (r result) verdict() string {
	outcome := map[bool]string{true: "met", false: "MISSED"}
	var verdicts []string
	if r.target > 0 && r.theirs != nil {
		verdicts = append(verdicts, fmt.Sprintf("%gx, %s", r.target, outcome[r.advantage() >= r.target]))
	}
	if r.atMost > 0 {
		verdicts = append(verdicts, fmt.Sprintf("%g %s, %s", r.atMost, r.unit, outcome[median(r.ours) <= r.atMost]))
	}
	if r.atLeast > 0 {
		verdicts = append(verdicts, fmt.Sprintf("%g %s, %s", r.atLeast, r.unit, outcome[median(r.ours) >= r.atLeast]))
	}
	return strings.Join(verdicts, "; ")
}

// format gives the median to three significant digits, or all of its whole ones.
func (r result) format(figures []float64) string {
	figure := median(figures)
	if math.IsInf(figure, 1) {
		return "never"
	}
	decimals := min(max(2-math.Floor(math.Log10(figure)), 0), 3)
	if figure == 0 {
		decimals = 0
	}
	return fmt.Sprintf("%.*f %s", int(decimals), figure, r.unit)
}

func printTable(out io.Writer, results []result) error {
	text := "\tTriggerfish"
	compared := slices.ContainsFunc(results, func(r result) bool { return r.theirs != nil })
	if compared {
		text += "\tPicoClaw\tAdvantage"
	}
	text += "\tTarget"
	for _, r := range results {
		text += "\n" + r.name + "\t" + r.format(r.ours)
		if r.theirs != nil {
			text += "\t" + r.format(r.theirs) + "\t"
			if times := r.advantage(); !math.IsInf(times, 0) {
				text += fmt.Sprintf("%.2fx", times)
			}
		} else if compared {
			text += "\t\t"
		}
		text += "\t" + r.verdict()
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if _, err := fmt.Fprintln(table, text); err != nil {
		return err
	}
	return table.Flush()
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
