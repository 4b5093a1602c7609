package memory

import (
	"strings"
	"testing"
)

func TestFormsOfAWordShareAStemOfTheirOwn(t *testing.T) {
	taken := map[string]string{}
	for _, forms := range []string{
		"sister sisters", "flower flowers", "number numbers numbered", "order orders ordered ordering", "server servers",
		"garden gardens gardening", "pattern patterns", "meeting meetings", "seed seeds", "speed speeds", "box boxes",
		"house houses", "class classes", "address addresses", "allergy allergies", "city cities", "key keys", "bus buses",
		"user users", "run running", "katze katzen", "kind kinder kindern", "кошка кошки кошками", "дом домом домов",
	} {
		words := strings.Fields(forms)
		want := stem(words[0])
		for _, word := range words[1:] {
			if got := stem(word); got != want {
				t.Errorf("%s gives %s, but %s gives %s", word, got, words[0], want)
			}
		}
		if other, clash := taken[want]; clash {
			t.Errorf("%s and %s both give %s", other, words[0], want)
		}
		taken[want] = words[0]
	}
}
