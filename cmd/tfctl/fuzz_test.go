package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzPrintableLeavesNothingToObey(f *testing.F) {
	f.Add("a\x1b[31mb\x1b]0;title\a\u202e\xc2\x1b[m\x9b\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		shown := printable(text)
		obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' }
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, obeyed) || printable(shown) != shown {
			t.Errorf("printed %q", shown)
		}
	})
}

func FuzzTeamFileMeansTheSameAsJSON(f *testing.F) {
	f.Add("name: a\ntask: b\nclassification_ceiling: internal\nmembers:\n  - {role: c, is_lead: true}\n---\n")
	f.Add(`{"name":"\ud83d\udc1f","members":[{"role":"c"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := readTeamFile("-", strings.NewReader(text))
		if err != nil {
			return
		}
		sent, _ := json.Marshal(plan)
		again, err := parseTeam(sent)
		if err != nil || len(again.Members) != len(plan.Members) || utf8.ValidString(plan.Task) && again.Task != plan.Task {
			t.Errorf("%s is read as %+v: %v", sent, again, err)
		}
	})
}
