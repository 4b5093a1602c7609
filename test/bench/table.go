package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

// row is a line of the table.
type row struct {
	name, unit string
	// target is how many times better than the peer we must be, or 0 for none.
	target       float64
	moreIsBetter bool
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

func (r result) verdict() string {
	switch {
	case r.target == 0:
		return ""
	case r.advantage() >= r.target:
		return fmt.Sprintf("%gx, met", r.target)
	default:
		return fmt.Sprintf("%gx, MISSED", r.target)
	}
}

// format gives the median to three significant digits, or all of its whole ones.
func (r result) format(figures []float64) string {
	figure := median(figures)
	decimals := min(max(2-math.Floor(math.Log10(figure)), 0), 3)
	return fmt.Sprintf("%.*f %s", int(decimals), figure, r.unit)
}

func printTable(out io.Writer, results []result) error {
	text := "\tTriggerfish"
	if results[0].theirs != nil {
		text += "\tPicoClaw\tAdvantage\tTarget"
	}
	for _, r := range results {
		text += "\n" + r.name + "\t" + r.format(r.ours)
		if r.theirs != nil {
			text += fmt.Sprintf("\t%s\t%.2fx\t%s", r.format(r.theirs), r.advantage(), r.verdict())
		}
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
