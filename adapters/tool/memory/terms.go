package memory

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// The index holds what this file makes of a text, so a change here is a change of the store's format.

// term is a word, or an n-gram of a script that has no spaces.
type term struct{ stem, form string }

// stemLength is where a stem is cut, which drops the endings of long words in any language.
const stemLength = 6

// shortest is the fewest letters that a stem is left with.
const shortest = 3

// endings are common inflections, folded, longest first within a script.
var endings = [...]string{
	"ing", "ern", "ed", "en", "er", "s", "e",
	"ами", "ями", "ого", "ему", "ах", "ях", "ам", "ям", "ов", "ев", "ом", "ем", "ть",
	"ων", "σ", "ات", "ون", "ين", "ים", "ות",
}

// weak are the letters that inflections add or change at the end of a stem: vowels, and s.
const weak = "saeiouyаеиоуыьэюяіαεηιουωةהािीुूेों"

// terms splits a text for the index, and a query in the same way.
func terms(text string) (found []term) {
	for word := range strings.FieldsFuncSeq(fold(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		for runes := []rune(word); len(runes) > 0; {
			n, dense := 1, unspaced(runes[0])
			for n < len(runes) && unspaced(runes[n]) == dense {
				n++
			}
			if dense {
				found = appendGrams(found, runes[:n])
			} else {
				form := string(runes[:n])
				found = append(found, term{stem(form), form})
			}
			runes = runes[n:]
		}
	}
	return found
}

// appendGrams adds each pair of characters, and each one that can be a word by itself.
func appendGrams(found []term, run []rune) []term {
	for i, r := range run {
		if len(run) == 1 || unicode.In(r, unicode.Han, unicode.Hangul) {
			found = append(found, term{string(r), string(r)})
		}
		if i > 0 {
			pair := string(run[i-1 : i+1])
			found = append(found, term{pair, pair})
		}
	}
	return found
}

// unspaced includes Hangul, whose particles are written onto the word.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// fold removes differences of case, width and accent.
func fold(text string) string {
	return norm.NFC.String(strings.Map(plain, cases.Fold().String(norm.NFKD.String(text))))
}

// plain drops the marks that writers may leave out, and keeps those that spell, as in Thai or Hindi.
func plain(r rune) rune {
	const stroked, bare = "øłđıħ", "oldih"
	switch {
	case r < utf8.RuneSelf:
		return r
	case r < 0x700 && unicode.Is(unicode.Mn, r), r == 'ـ', r != '\u200b' && unicode.In(r, unicode.Cf, unicode.Variation_Selector):
		return -1
	}
	if i := strings.IndexRune(stroked, r); i >= 0 {
		return rune(bare[i/2]) // each takes two bytes
	}
	return r
}

// stem is what the inflections of a word have in common, roughly. Numbers and codes stay whole.
func stem(word string) string {
	if strings.ContainsFunc(word, unicode.IsDigit) {
		return word
	}
	if rest, cut := strings.CutPrefix(word, "ال"); cut && utf8.RuneCountInString(rest) >= shortest {
		word = rest // the Arabic article
	}
	// Endings pile up (sist-er-s, off-er-ing-s), so all go: what is left is then the same for every form.
	for shorter := withoutEnding(word); shorter != word; shorter = withoutEnding(word) {
		word = shorter
	}
	runes := []rune(word)
	n := min(len(runes), stemLength)
	for n > shortest && (strings.ContainsRune(weak, runes[n-1]) || runes[n-1] == runes[n-2]) {
		n--
	}
	return string(runes[:n])
}

func withoutEnding(word string) string {
	for _, ending := range endings {
		// A long rest is not counted, or a word of nothing but endings would take quadratic time.
		if rest, cut := strings.CutSuffix(word, ending); cut && (len(rest) >= shortest*utf8.UTFMax || utf8.RuneCountInString(rest) >= shortest) {
			return rest
		}
	}
	return word
}
