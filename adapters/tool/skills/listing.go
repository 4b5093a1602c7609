package skills

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"triggerfish/adapters/skill"
)

const (
	promptBytes = 4000
	// maxListed is how many installed skills the prompt may name. Past it a turn reads none.
	maxListed     = 100
	maxFound      = 10
	foundBytes    = 400 // of each description
	maxQueryWords = 32

	listGuide   = "Skills. When one fits the task, read it first with read_skill:"
	terseGuide  = "Skills. When one may fit the task, read it first with read_skill, whose query searches their full descriptions:"
	searchGuide = "Many skills are installed: instructions for kinds of task, and for using Triggerfish itself. Before a task, look for one by giving read_skill a query of a few words, and read the one that fits."
)

// listing names the skills within promptBytes, shortening the longest descriptions first.
func listing(skills []skill.Installed) string {
	guide := listGuide
	for room := 1024; room > 0; room = room * 3 / 4 {
		if text := guide + lines(skills, room); len(text) <= promptBytes {
			return text
		}
		guide = terseGuide
	}
	return searchGuide
}

// lines gives each skill a line, with up to room bytes of its description.
func lines(skills []skill.Installed, room int) string {
	const leastRoom = 24
	var text strings.Builder
	for _, s := range skills {
		text.WriteString("\n- " + s.Name)
		switch {
		case room < leastRoom:
		case len(s.Description) > room:
			text.WriteString(": " + strings.ToValidUTF8(s.Description[:room], "") + "…")
		default:
			text.WriteString(": " + s.Description)
		}
	}
	return text.String()
}

// search lists the best matches of a query, or every name if it has no words.
func search(skills []skill.Installed, query string) string {
	if len(words(query)) == 0 {
		return fmt.Sprintf("%d skills; a query gives their descriptions:%s", len(skills), lines(skills, 0))
	}
	found := rank(skills, query)
	if len(found) == 0 {
		return "No skill matches. Try other words, or go on without one."
	}
	return fmt.Sprintf("%d of %d skills match, best first:%s", len(found), len(skills), lines(found[:min(len(found), maxFound)], foundBytes))
}

// rank weighs a word by how few skills have it, and more in a name than elsewhere.
func rank(skills []skill.Installed, query string) []skill.Installed {
	type match struct {
		skill.Installed
		name, about string
		score       float64
	}
	matches := make([]*match, len(skills))
	for i, s := range skills {
		about := s.Name + " " + s.Description + " " + s.Category + " " + strings.Join(s.Tags, " ")
		matches[i] = &match{Installed: s, name: " " + strings.Join(words(s.Name), " "), about: " " + strings.Join(words(about), " ")}
	}
	for _, needle := range needles(query) {
		having := slices.DeleteFunc(slices.Clone(matches), func(m *match) bool { return !strings.Contains(m.about, needle) })
		rarity := math.Log(float64(len(skills)+1) / float64(len(having)))
		for _, m := range having {
			if m.score += rarity; strings.Contains(m.name, needle) {
				m.score += rarity
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b *match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(len(a.name), len(b.name)))
	})
	var found []skill.Installed
	for _, m := range matches {
		if m.score > 0 {
			found = append(found, m.Installed)
		}
	}
	return found
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

// needles are the starts of a query's words, so that endings do not matter.
// A script without spaces gives its pairs of characters.
func needles(query string) (found []string) {
	for _, word := range words(query) {
		runes := []rune(word)
		if len(runes) > 1 && unicode.In(runes[0], unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			for i := range runes[1:] {
				found = append(found, string(runes[i:i+2]))
			}
			continue
		}
		for _, ending := range []string{"ing", "ed", "es", "s"} {
			if stem, cut := strings.CutSuffix(word, ending); cut && len(stem) >= 3 {
				runes = []rune(stem)
				break
			}
		}
		found = append(found, " "+string(runes[:min(len(runes), 6)]))
	}
	return found[:min(len(found), maxQueryWords)]
}
