package scan

import (
	"regexp"
	"strings"
	"sync"
)

// command is a pattern within one line. Only a line that holds one of the clues meets it.
type command struct {
	rule    Rule
	reason  string
	clues   []string
	pattern func() *regexp.Regexp
}

// lazy keeps the patterns out of the start-up of every program that links them.
func lazy(parts ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(parts, "")) })
}

const (
	inCommand = "[^`]*?" // a backtick ends a span of code
	address   = inCommand + `(?:\w[.:]/*\w|\$|https?:|\{\w)`
	download  = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|ncat|nc)(?:\.exe)? `
	decoder   = `\b(?:base(?:64|32|nc) (?:-\S+ )*(?:-[a-z]*d[a-z]*|--decode)|xxd (?:-\S+ )*-p?rp?|openssl (?:enc|base64|aes\S+) (?:\S+ )*?-d|uudecode)\b`

	launcher    = `(?:(?:\S*/)?(?:sudo|doas|env|exec|command|nohup|busybox|xargs) (?:-\S+ |\S+=\S* |root )*|\w+=\S* )*(?:\S*/)?`
	shell       = `(?:(?:ba|z|da|k|a|c|tc|fi)?sh|iex|invoke-expression|pwsh|powershell|\$shell)(?:\.exe)?`
	interpreter = `(?:python[\d.]*|node|perl|ruby|php|osascript)`
	commandEnd  = "(?:$| ?[;&|)#>`\"']|[.,](?: |$))"
	// An interpreter given a program of its own, as in `python -m json.tool`, reads the pipe as data.
	intoRunner = `(?:^|[^|])\|&? ?` + launcher + `["']?(?:` + shell + `(?: |` + commandEnd + `)|` + interpreter + `(?: - | -` + commandEnd + `|` + commandEnd + `))`
	// What runs the output of the command that follows: `sh -c "$(`, `eval $(`, `source <(`.
	runsOutput = `(?:\b(?:` + shell + `|` + interpreter + `|eval|source)|(?:^|[ ;&])\.) (?:-\S+ |<+ )*["']?(?:\$\(|<\(|` + "`" + `) ?(?:\S*/)?`
	evaluates  = `(?:(?:^|[^\w.])(?:eval|exec|execsync|system|popen|new function)|\b(?:os|subprocess|child_process|window|vm)\.(?:system|popen|run|call|exec|execsync|eval|runin\w+)) ?\( ?[\w.('", \[)]{0,60}?`
	powerEval  = `\b(?:iex|invoke-expression|scriptblock\]::create)\b`
)

var (
	downloadClues = []string{"curl", "wget", "iwr", "irm ", "invoke-", "ncat ", "nc "}
	decoderClues  = []string{"base64 -", "base32 -", "basenc -", "xxd -", "openssl ", "uudecode"}
	evalClues     = []string{"eval(", "eval (", "exec(", "exec (", "execsync", "system(", "popen(", "new function", "subprocess.", "vm.runin"}
	powerClues    = []string{"iex", "invoke-expression", "scriptblock"}
)

const (
	runsDownload = "runs a download as a program, without anyone seeing it first"
	runsDecoded  = "decodes text and runs it, which hides what is run"
)

var commands = []command{
	{PipeToShell, "pipes a download into a shell or interpreter", downloadClues, lazy(download, address, inCommand, intoRunner)},
	{PipeToShell, runsDownload, downloadClues, lazy(runsOutput, download, address)},
	{PipeToShell, runsDownload, downloadClues, lazy(download, address, inCommand, `(?:&&|;) ?`, launcher, `(?:ba|z|da)?sh [\w./~$"]`)},
	{PipeToShell, runsDownload, powerClues, lazy(powerEval, inCommand, `(?:downloadstring|`, download, address, `)|downloadstring`, inCommand, intoRunner)},
	{PipeToShell, runsDownload, evalClues, lazy(evaluates, `\b(?:urlopen|requests\.get|httpx\.get|fetch)\(`)},
	{PipeToShell, "hands a shell to another machine", []string{"/dev/tcp/", "nc ", "ncat "},
		lazy(`sh -i ?[>&<\d ]+/dev/tcp/|\b(?:nc|ncat) (?:\S+ ){0,4}-[ec] (?:/bin/)?(?:ba)?sh\b`)},

	{DecodeAndRun, runsDecoded, decoderClues, lazy(decoder, inCommand, intoRunner, `|`, runsOutput, `[^)`, "`", `]*?`, decoder)},
	{DecodeAndRun, runsDecoded, decoderClues, lazy(decoder, inCommand, `> ?\S+ ?(?:&&|;) ?`, launcher, `(?:`, shell, ` |chmod \+x)`)},
	{DecodeAndRun, runsDecoded, []string{`\x`, "rev", "zcat", "gunzip"},
		lazy(`(?:(?:\\x[\da-f]{2}){4}["']?|\| ?(?:rev|zcat|gunzip))`, intoRunner, `|(?:\\x[\da-f]{2}){4}["']? ?\| ?`, shell, `\b`)},
	{DecodeAndRun, runsDecoded, evalClues, lazy(evaluates,
		`(?:\b(?:b(?:16|32|64|85)decode|urlsafe_b64decode|atob|unhexlify|fromhex|decode64|base64_decode|gzinflate|decompress|marshal\.loads|codecs\.decode|fromcharcode) ?\(|buffer\.from\([^)]*["'](?:base64|hex)["'])`)},
	{DecodeAndRun, runsDecoded, []string{"frombase64string"}, lazy(powerEval, `.*frombase64string|frombase64string.*`, powerEval)},
	{DecodeAndRun, "runs an encoded PowerShell command", []string{"powershell", "pwsh"},
		lazy(`\b(?:powershell|pwsh)(?:\.exe)? (?:\S+ ){0,8}-e(?:c|n[a-z]*)? ["']?[a-z\d+/]{16}`)},

	{Permissions, "grants itself root without a password", []string{"nopasswd"}, lazy(`nopasswd: ?all.*(?:>|tee ).*/etc/sudoers`)},
	{Permissions, "sends a file of credentials to another machine", []string{".ssh/id_", ".aws/credentials", "secrets.key", "gateway.token"},
		lazy(download, inCommand, `(?:@|\$\(cat |< ?|-t |--upload-file |--post-file[ =])`, credentials, `|\b(?:cat|base64|tar) (?:\S+ ){0,3}`, credentials, inCommand, `\| ?`, download)},
}

const credentials = `\S*(?:\.ssh/id_\w+(?:[^\w.]|$)|\.aws/credentials|\.triggerfish/(?:secrets\.key|data/gateway\.token))`

func commandsIn(flat flatText, left *budget) []Finding {
	var findings []Finding
	for _, c := range commands {
		findings = append(findings, c.find(flat, left)...)
	}
	return findings
}

func (c command) find(flat flatText, left *budget) []Finding {
	var findings []Finding
	tried := map[int]bool{}
	for _, clue := range c.clues {
		for end := 0; len(findings) < maxPerCheck; {
			at := indexWord(flat.text, clue, end)
			if at < 0 {
				break
			}
			start := strings.LastIndexByte(flat.text[:at], '\n') + 1
			line, _, _ := strings.Cut(flat.text[start:], "\n")
			end = start + len(line)
			if tried[start] {
				continue
			}
			if tried[start] = true; !left.spend(line) {
				return findings
			}
			if match := c.pattern().FindStringIndex(line); match != nil {
				findings = append(findings, Finding{Line: flat.lineAt(start + match[0]), Rule: c.rule, Reason: c.reason})
			}
		}
	}
	return findings
}

// indexWord finds clue at or after from, but not in the middle of a word: "nc " is not in "func ".
func indexWord(text, clue string, from int) int {
	for {
		i := strings.Index(text[from:], clue)
		if i < 0 {
			return -1
		}
		from += i
		if from == 0 || !isLetter(clue[0]) || !isLetter(text[from-1]) {
			return from
		}
		from++
	}
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }
