package markup

import (
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
)

func TestDialects(t *testing.T) {
	const (
		tricky = "Ann <ann@example.com> wrote List<int> in my_file **x"
		styles = "# Title **b**\n\n**b** *i* ~~s~~ `a<b`"
		links  = "[a](https://e.com/?a=1&b=|) ![pic](http://e.com/p.png) [x](javascript:go) https://e.com/a_b"
		table  = "| a | long |\n|---|---|\n| **one** | 2 |"
	)
	for _, c := range []struct {
		render         func(string) string
		markdown, want string
	}{
		{Telegram, tricky, "Ann &lt;ann@example.com&gt; wrote List&lt;int&gt; in my_file **x"},
		{Discord, tricky, `Ann \<ann@example.com\> wrote List\<int\> in my\_file \*\*x`},
		{WhatsApp, tricky, tricky},
		{Slack, "<!channel> @everyone `<!here>`", "&lt;!channel&gt; @everyone `&lt;!here&gt;`"},
		{Telegram, styles, "<b>Title b</b>\n\n<b>b</b> <i>i</i> <s>s</s> <code>a&lt;b</code>"},
		{Slack, styles, "*Title b*\n\n*b* _i_ ~s~ `a&lt;b`"},
		{Discord, styles, "**Title b**\n\n**b** *i* ~~s~~ `a<b`"},
		{Slack, links, "<https://e.com/?a=1&amp;b=%7C|a> <http://e.com/p.png|pic> x (javascript:go) <https://e.com/a_b>"},
		{Discord, links, "[a](<https://e.com/?a=1&b=%7C>) [pic](<http://e.com/p.png>) x (javascript:go) <https://e.com/a_b>"},
		{WhatsApp, "[a](mailto:a@e.com) [https://e.com](https://e.com)", "a (mailto:a@e.com) https://e.com"},
		{Telegram, table, "<pre>a   | long\n----+-----\none | 2</pre>"},
		{HTML, table, "<table><tr><th>a</th><th>long</th></tr>\n<tr><td><strong>one</strong></td><td>2</td></tr></table>"},
		{HTML, "<script>go()</script>\r\n<img src=x>", "<p>&lt;script&gt;go()&lt;/script&gt;<br>\n&lt;img src=x&gt;</p>"},
		{Telegram, "> a\n> > b", "<blockquote>a\n\nb</blockquote>"},
		{Telegram, "```go\na<b\n```\n```\"x\nc\n```", "<pre><code class=\"language-go\">a&lt;b</code></pre>\n\n<pre>c</pre>"},
		{Discord, "````\n```\n````", "```\n`\u200b`\u200b`\n```"},
		{WhatsApp, "3. a\n   - [x] b\n4. **c\nd**", "3. a\n   • [x] b\n4. *c*\n*d*"},
		{WhatsApp, `\&amp; &amp;lt; \_`, "&amp; &lt; _"},
		{Telegram, "[1]: above", "[1]: above"},
		{Telegram, ">", "&gt;"},
	} {
		if got := c.render(c.markdown); got != c.want {
			t.Errorf("%q\n got %q\nwant %q", c.markdown, got, c.want)
		}
	}
	if got := UTF16Len("aé😀"); got != 4 {
		t.Errorf("UTF16Len = %d, want 4", got)
	}
}

func TestPathologicalInputKeepsItsWordsAndSize(t *testing.T) {
	for _, unit := range []string{">", "> - ", "1. ", "*a **a ", "[", "![a](", "|a"} {
		for _, n := range []int{2_000, 50_000} {
			markdown := strings.Repeat(unit, n) + "core\n" + strings.Repeat("|-", n) + strings.Repeat("\nb", 100)
			if got := Telegram(markdown); !strings.Contains(got, "core") || len(got) > 5*len(markdown) {
				t.Errorf("%d of %q: %d bytes became %d", n, unit, len(markdown), len(got))
			}
		}
	}
}

// FuzzMarkup holds that tags balance, and that none loads or runs anything.
func FuzzMarkup(f *testing.F) {
	f.Add("[![a](https://e.com/\"x)](HTTP://e.com) <b onclick=x> ***a* b**\n\n> - ```x\n\n|a|\n|-|\n|`\\|`|")
	tag := regexp.MustCompile(`<[^>]*>`)
	safe := regexp.MustCompile(`^<(/?(a|b|i|s|p|strong|em|del|code|pre|blockquote|h[1-6r]|br|[uo]l|li|table|t[rhd])|ol start="\d+"|code class="[^"]*"|a href="(https?|mailto):[^"]*"( rel="[a-z ]*" target="_blank")?)>$`)
	f.Fuzz(func(t *testing.T, markdown string) {
		for _, rendered := range []string{Telegram(markdown), HTML(markdown)} {
			skeleton := ""
			for _, found := range tag.FindAllString(rendered, -1) {
				if !safe.MatchString(found) {
					t.Fatalf("%s in %q", found, rendered)
				}
				if name, _, _ := strings.Cut(strings.Trim(found, "<>"), " "); name != "br" && name != "hr" {
					skeleton += "<" + name + ">"
				}
			}
			if err := xml.Unmarshal([]byte("<x>"+skeleton+"</x>"), new(struct{})); err != nil {
				t.Fatalf("%v in %q", err, rendered)
			}
		}
	})
}

func BenchmarkTelegram(b *testing.B) {
	reply := strings.Repeat("The **tide** turns at _noon_, says [the table](https://reef.test/), and `x < 2` by dusk.\n\n- mussels & limpets\n- wrack\n\n", 32)
	b.SetBytes(int64(len(reply)))
	for b.Loop() {
		Telegram(reply)
	}
}
