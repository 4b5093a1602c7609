// Package markup renders a model's Markdown for each chat platform. Raw HTML
// and mentions stay text, an image becomes a link, and only http, https and
// mailto links are live.
package markup

import (
	"html"
	"strings"
	"unicode/utf16"
)

// Telegram renders Markdown for the Bot API's HTML parse mode.
func Telegram(markdown string) string { return telegram.render(markdown) }

// Slack renders Markdown as mrkdwn.
func Slack(markdown string) string { return slack.render(markdown) }

// Discord renders Markdown in Discord's own. No escape there stops @everyone
// from pinging: the sender must allow no mentions.
func Discord(markdown string) string { return discord.render(markdown) }

// WhatsApp renders Markdown with WhatsApp's marks.
func WhatsApp(markdown string) string { return whatsApp.render(markdown) }

// HTML renders Markdown as a fragment that runs no script and loads nothing.
func HTML(markdown string) string { return web.render(markdown) }

// UTF16Len is the length of text in UTF-16 code units, as platforms count it.
func UTF16Len(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// A dialect is how one platform spells things.
type dialect struct {
	escape               func(text string) string
	bold, italic, strike pair
	code                 func(text string) string
	codeBlock            func(language, text string) string
	// link is given a rendered label, which is empty for a bare address.
	link  func(label, address string) string
	quote func(rendered string) string
	// elements says that paragraphs, headings, lists and tables have HTML
	// elements. Elsewhere they are laid out as lines.
	elements bool
}

type pair struct{ open, close string }

var (
	telegram = dialect{
		escape: escapeAngles,
		bold:   pair{"<b>", "</b>"}, italic: pair{"<i>", "</i>"}, strike: pair{"<s>", "</s>"},
		code: htmlCode, codeBlock: htmlCodeBlock, link: anchor(""), quote: htmlQuote,
	}
	web = dialect{
		escape: escapeAngles,
		bold:   pair{"<strong>", "</strong>"}, italic: pair{"<em>", "</em>"}, strike: pair{"<del>", "</del>"},
		code: htmlCode, codeBlock: htmlCodeBlock, link: anchor(` rel="noopener noreferrer" target="_blank"`), quote: htmlQuote,
		elements: true,
	}
	slack = dialect{
		escape: escapeAngles,
		bold:   pair{"*", "*"}, italic: pair{"_", "_"}, strike: pair{"~", "~"},
		code:      func(text string) string { return ticked(escapeAngles(text)) },
		codeBlock: func(_, text string) string { return fenced("", escapeAngles(text)) },
		link:      slackLink, quote: quoteLines,
	}
	discord = dialect{
		escape: escapeDiscord,
		bold:   pair{"**", "**"}, italic: pair{"*", "*"}, strike: pair{"~~", "~~"},
		code: discordCode, codeBlock: fenced, link: discordLink, quote: quoteLines,
	}
	whatsApp = dialect{
		escape: verbatim,
		bold:   pair{"*", "*"}, italic: pair{"_", "_"}, strike: pair{"~", "~"},
		code:      ticked,
		codeBlock: func(_, text string) string { return fenced("", text) },
		link:      spelledOut, quote: quoteLines,
	}
	// plain is for the cells of a table that is drawn in a code block.
	plain = dialect{escape: verbatim, code: verbatim, link: spelledOut}
)

var (
	escapeAngles  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	escapeDiscord = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`",
		"|", `\|`, "<", `\<`, ">", `\>`, "[", `\[`, "]", `\]`, "#", `\#`).Replace
)

func verbatim(text string) string { return text }

func htmlCode(text string) string { return "<code>" + escapeAngles(text) + "</code>" }

func htmlCodeBlock(language, text string) string {
	if language == "" {
		return "<pre>" + escapeAngles(text) + "</pre>"
	}
	return `<pre><code class="language-` + language + `">` + escapeAngles(text) + "</code></pre>"
}

func htmlQuote(rendered string) string { return "<blockquote>" + rendered + "</blockquote>" }

func quoteLines(rendered string) string { return "> " + strings.ReplaceAll(rendered, "\n", "\n> ") }

// parted keeps backticks in code from closing it, with a zero-width space:
// these platforms have neither escapes in code nor longer fences.
func parted(code string) string {
	return strings.ReplaceAll(strings.ReplaceAll(code, "``", "`\u200b`"), "``", "`\u200b`")
}

func fenced(language, text string) string {
	if strings.Contains(text, "```") {
		text = parted(text)
	}
	return "```" + language + "\n" + text + "\n```"
}

func ticked(text string) string {
	if strings.Contains(text, "`") {
		return "``` " + parted(text) + " ```"
	}
	return "`" + text + "`"
}

func discordCode(text string) string {
	if strings.Contains(text, "`") {
		return "`` " + parted(text) + " ``"
	}
	return ticked(text)
}

func anchor(attributes string) func(label, address string) string {
	return func(label, address string) string {
		if label == "" {
			label = escapeAngles(address)
		}
		return `<a href="` + html.EscapeString(address) + `"` + attributes + ">" + label + "</a>"
	}
}

func slackLink(label, address string) string {
	if label == "" {
		return "<" + escapeAngles(address) + ">"
	}
	return "<" + escapeAngles(address) + "|" + label + ">"
}

// discordLink brackets the address, which turns its preview off.
func discordLink(label, address string) string {
	switch {
	case strings.HasPrefix(address, "mailto:"):
		return spelledOut(label, escapeDiscord(address))
	case label == "":
		return "<" + address + ">"
	}
	return "[" + label + "](<" + address + ">)"
}

func spelledOut(label, address string) string {
	if label == "" {
		return address
	}
	return label + " (" + address + ")"
}
