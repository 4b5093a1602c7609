package main

import (
	"cmp"
	"fmt"
	"strings"

	"triggerfish/adapters/skill"
	"triggerfish/adapters/skill/install"
	"triggerfish/adapters/skill/reef"
)

func withVersion(m skill.Manifest) string { return strings.TrimSpace(m.Name + " " + m.Version) }

// demand is one thing that a skill asks for.
type demand struct{ what, value string }

func demands(m skill.Manifest) []demand {
	ceiling := "none"
	if m.Ceiling != 0 {
		ceiling = m.Ceiling.String()
	}
	limit := func(patterns []string) string {
		if patterns == nil {
			return "any that the conversation may use"
		}
		return cmp.Or(strings.Join(patterns, ", "), "none")
	}
	return []demand{
		{"Ceiling", ceiling}, {"Tools", limit(m.Tools)}, {"Domains", limit(m.Domains)},
		{"Programs", strings.Join(m.Needs.Bins, ", ")}, {"One of", strings.Join(m.Needs.AnyBins, ", ")},
		{"Variables", strings.Join(m.Needs.Env, ", ")}, {"Systems", strings.Join(m.Needs.OS, ", ")},
	}
}

// describeStaged says what a skill asks for, and marks where old, if not nil, asked for something else.
func describeStaged(old *skill.Installed, staged *install.Staged) string {
	var text strings.Builder
	row := func(what, value string) {
		if value != "" {
			fmt.Fprintf(&text, "\n  %-10s %s", what, value)
		}
	}
	text.WriteString(withVersion(staged.Manifest))
	before := demands(staged.Manifest)
	if old != nil {
		fmt.Fprintf(&text, ", in place of %s", withVersion(old.Manifest))
		before = demands(old.Manifest)
	}
	row("About", staged.Description)
	row("Author", staged.Author)
	row("From", excerpt(staged.Source))
	row("Files", describeFiles(staged.Files))
	for i, now := range demands(staged.Manifest) {
		if was := before[i].value; was != now.value {
			now.value = fmt.Sprintf("%s  (CHANGED, was: %s)", cmp.Or(now.value, "none"), cmp.Or(was, "none"))
		}
		row(now.what, now.value)
	}
	return text.String()
}

func describeFiles(files []reef.File) string {
	size, programs := 0, 0
	for _, f := range files {
		if size += len(f.Data); f.Executable {
			programs++
		}
	}
	return fmt.Sprintf("%d (%d KiB), %d executable; the scanner found nothing", len(files), (size+1023)>>10, programs)
}
