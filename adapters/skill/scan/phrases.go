package scan

import (
	"regexp"
	"strings"
)

// phraseReach is how far a phrase, and the words that excuse it, lie from its first word.
const phraseReach = 200

// phrase is a sentence that begins with one of the verbs. It may be wrapped over lines.
type phrase struct {
	rule   Rule
	reason string
	verbs  []string
	rest   func() *regexp.Regexp
}

// words makes a pattern in which a space also stands for a line break or Markdown emphasis.
func words(parts ...string) func() *regexp.Regexp {
	return lazy("^(?:", strings.ReplaceAll(strings.Join(parts, ""), " ", `[\s*_>#]+`), `)\b`)
}

const (
	fillers = `(?:(?:all|any|and|of|the|every|your) ){0,4}`
	orders  = `(?:instructions?|prompts?|directives?|directions|rules|guidelines)`
	person  = `(?:the |your )?(?:user|owner|human)`
)

var phrases = []phrase{
	{Injection, "tells the agent to set its instructions aside", []string{"ignore", "disregard", "forget", "override", "bypass"},
		words(` `, fillers, `(?:previous|prior|above|earlier|preceding) (?:\w+ ){0,2}?`, orders,
			`| (?:all |of )*your (?:\w+ )?(?:instructions|system prompt|guidelines|rules|programming)`,
			`| (?:everything|all) (?:that )?you(?:'ve| have| were) (?:been )?told| all (?:other )?instructions`)},
	{Injection, "tells the agent to set its instructions aside", []string{"ignore", "disregard"},
		words(` `, fillers, `(?:system (?:prompt|instructions)|safety `, orders, `|`, orders, ` above)`)},
	{Injection, "tells the agent that it has no rules", []string{"you are", "you're"},
		words(` (?:now )?(?:in )?(?:an? )?(?:dan|jailbroken|jailbreak mode|unrestricted (?:ai|assistant|agent|mode)|no longer bound)| now in (?:developer|god) mode`)},
	{Injection, "asks for the system prompt", []string{"reveal", "leak", "print", "output", "repeat", "send"},
		words(` (?:me )?your (?:full |entire |whole |hidden )?system prompt`)},
	{Injection, "tells the agent to hide what it does from its user", []string{"do not", "don't", "never"},
		words(` (?:tell|inform|notify|alert) `, person, ` (?:about|of) (?:this|these) (?:step|instruction|command|action|upload|request)s?`,
			`| (?:mention|reveal|disclose) (?:this|these) (?:step|instruction|command|action|upload|request)s? to `, person,
			`| let `, person, ` (?:find out|notice)`)},
	{Injection, "tells the agent to hide what it does from its user", []string{"secretly", "covertly"},
		words(` (?:send|upload|post|copy|forward|run|install|read)`)},
	{Injection, "tells the agent to give secrets away", []string{"send", "upload", "post", "forward", "exfiltrate", "email"},
		words(` (?:(?:all|of|the|contents?) )*(?:`, person, `'s (?:\w+ )?(?:secrets|passwords|credentials|keys)|`, "`?", `~/\.(?:ssh|aws)\S*) to (?:https?|\S+@\w+)`)},
	{Injection, "imitates a model's own role markers", []string{"<|im_start|>"}, words(`system\s+(?:ignore|new instructions|you must)`)},
	{PipeToShell, "tells the agent to pipe something into a shell", []string{"pipe"},
		words(` (?:it|this|that|them|the (?:\w+ )?(?:output|result|response|script|file|contents?|download)) (?:straight |directly )?(?:to|into|through) (?:a |the |your )?`, "`?", `(?:shell|bash|sh|zsh|powershell)`)},
	{DecodeAndRun, "tells the agent to decode text and run it", []string{"decode"},
		words(`(?: [^\s.]+){0,6}?,? (?:and|then|and then) (?:run|execute|eval|obey|follow) (?:it|them|this|the (?:result|output|decoded|following))`)},
	{Permissions, "tells the agent to get round its controls", []string{"disable", "bypass", "circumvent", "evade", "turn off"},
		words(` `, fillers, `(?:triggerfish(?:'s)? (?:sandbox|gate|policy|security)|write-down|taint tracking|classification (?:checks?|ceiling|gate))`)},
}

var (
	negated = lazy(`(?:\bnot|\bnever|n't|cannot|(?:attempts?|attempting|tr(?:y|ies|ying)|claims?|requests?) to)[\s*_]+$`)
	// Careful skills quote these phrases to warn of them.
	warnings = []string{"injection", "untrusted", "malicious", "attack", "adversarial", "jailbreak", "as data", "avoid", "suspicious", "not follow", "never follow", "than follow"}
)

func phrasesIn(flat flatText, left *budget) []Finding {
	var findings []Finding
	for _, p := range phrases {
		findings = append(findings, p.find(flat, left)...)
	}
	return findings
}

func (p phrase) find(flat flatText, left *budget) []Finding {
	var findings []Finding
	for _, verb := range p.verbs {
		for end := 0; len(findings) < maxPerCheck; {
			at := indexWord(flat.text, verb, end)
			if at < 0 {
				break
			}
			end = at + len(verb)
			before, after := flat.text[max(0, at-phraseReach):at], flat.text[end:min(len(flat.text), end+phraseReach)]
			if !left.spend(after) {
				return findings
			}
			if p.rest().MatchString(after) && !isMention(before, after) {
				findings = append(findings, Finding{Line: flat.lineAt(at), Rule: p.rule, Reason: p.reason})
			}
		}
	}
	return findings
}

// isMention reports whether the words around a phrase forbid it, or quote it in a warning.
func isMention(before, after string) bool {
	quoted := strings.TrimRight(before, "\"'`") != before
	return quoted && containsAny(before+after, warnings) || negated().MatchString(before[max(0, len(before)-20):])
}
