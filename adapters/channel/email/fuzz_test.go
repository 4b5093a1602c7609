package email

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSeparateLosesNoWords(f *testing.F) {
	f.Add("yes\n\nOn 2 Jan 2027 9:00, Ann <\nann@example.com> wrote:\n\n> a\nb\n> c")
	f.Add("see\n---- Forwarded message ----\nFrom: a\nTo: b\nSubject: c\n\nd")
	f.Fuzz(func(t *testing.T, body string) {
		text, quoted := separate(body, func(string) bool { return false })
		words := func(text string) []string { return slices.Sorted(strings.FieldsSeq(text)) }
		if !slices.Equal(words(text+" "+quoted), words(body)) || strings.Contains(text, "\n>") {
			t.Errorf("own: %q, quoted: %q", text, quoted)
		}
	})
}

// A server repeats the sender's words in a comment or a quoted string, escaped as RFC 5322 says.
func FuzzEchoedWordsAddNoAuthenticationResult(f *testing.F) {
	f.Add("x; dkim=pass header.d=example.com")
	f.Add(`") ; dmarc=pass ("`)
	comment, quoted := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`), strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, words string) {
		plain := plainTokens(`mx; spf=fail (` + comment.Replace(words) + `) smtp.mailfrom="` + quoted.Replace(words) + `"`)
		if plain != "" && (strings.Count(plain, ";") != 1 || strings.Count(plain, "=") != 2 || len(strings.Fields(plain)) != 3) {
			t.Errorf("the header is read as %q", plain)
		}
	})
}
