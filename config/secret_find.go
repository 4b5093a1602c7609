package config

import (
	"cmp"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// distinctBytes is the length from which a secret is not met elsewhere by chance.
const distinctBytes = 12

const secretWords = `(?:key|token|secret|password|passwd|passphrase|credentials?|authorization|cookie|(?:\b|_)(?:pass|pwd|pat|auth|dsn|sig))`

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	secretKey = lazily(`(?i)` + secretWords + `s?(?:[_-]?(?:\d+|base|base64|json))?$`)
	// secretValue matches the issuers' prefixes, and a secret with its name inside a longer value.
	secretValue = lazily(`(^|[\s=:"'])(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|ntn_|AKIA|AIza|eyJ|Bearer )[\w.+/=-]{12,}` +
		`|PRIVATE KEY-----[^-]*|(?i:` + secretWords + `=[^\s/~$][^\s"'&]*)`)
)

// plainSecret is a value that is written out, and belongs in the secret store.
type plainSecret struct {
	at   keyPath
	node *yaml.Node
}

// findSecrets lists them in the order of the text. It is narrower than plainSecrets
// in an environment, where PATH is no secret, and wider in arguments and URLs.
func (d *document) findSecrets() (found []plainSecret) {
	taken := map[*yaml.Node]bool{} // aliases lead to a node again
	take := func(wanted func(n *yaml.Node, at keyPath, before string) bool) {
		eachValue(d.root, nil, "", func(n *yaml.Node, at keyPath, before string) {
			if !taken[n] && mayBeSecret(n, at) && wanted(n, at, before) {
				found, taken[n] = append(found, plainSecret{at, n}), true
			}
		})
	}
	take(looksSecret)
	known := secretTexts(found)
	take(func(n *yaml.Node, _ keyPath, _ string) bool {
		return slices.ContainsFunc(known, func(secret string) bool { return len(secret) >= distinctBytes && strings.Contains(n.Value, secret) })
	})
	slices.SortFunc(found, func(a, b plainSecret) int { return cmp.Or(a.node.Line-b.node.Line, a.node.Column-b.node.Column) })
	return found
}

// eachValue visits every scalar value, with the item before it if it is in a list.
func eachValue(n *yaml.Node, at keyPath, before string, visit func(n *yaml.Node, at keyPath, before string)) {
	switch n = unalias(n); n.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 { // not entries, which omits what a merge overrides
			inner := at
			if key := unalias(n.Content[i]); key.Tag != "!!merge" {
				inner = at.with(key.Value)
			}
			eachValue(n.Content[i+1], inner, "", visit)
		}
	case yaml.SequenceNode:
		for i, item := range n.Content {
			eachValue(item, at.with(strconv.Itoa(i)), before, visit)
			before = unalias(item).Value
		}
	default:
		visit(n, at, before)
	}
}

func mayBeSecret(n *yaml.Node, at keyPath) bool {
	t := typeAt(at)
	return len(at) > 0 && (t == nil || t.Kind() == reflect.String || t.Kind() == reflect.Slice) && !isNull(n) && n.ShortTag() != "!!bool" &&
		strings.TrimSpace(n.Value) != "" && n.Value != hidden && !strings.HasPrefix(n.Value, SecretPrefix)
}

func looksSecret(n *yaml.Node, at keyPath, before string) bool {
	if _, named := SecretName(at); named || secretValue().MatchString(n.Value) || urlPassword(n.Value) != "" {
		return true
	}
	name := at[len(at)-1]
	if _, err := strconv.Atoi(name); err == nil && len(at) > 1 {
		name = at[len(at)-2]
	}
	if strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && !strings.HasPrefix(n.Value, "-") {
		name = before
	}
	isPath := strings.HasPrefix(n.Value, "/") || strings.HasPrefix(n.Value, "~/")
	isCount := strings.Trim(n.Value, "0123456789") == "" && strings.HasSuffix(strings.ToLower(name), "s") // MAX_TOKENS
	return secretKey().MatchString(name) && !isPath && !isCount
}

func urlPassword(text string) (password string) {
	if u, err := url.Parse(text); err == nil {
		password, _ = u.User.Password()
	}
	return password
}

// secretTexts lists the values and the parts of them that are secrets by themselves, longest first.
func secretTexts(found []plainSecret) (texts []string) {
	for _, secret := range found {
		value := strings.TrimSpace(secret.node.Value)
		texts = append(texts, value, strings.TrimPrefix(value, "Bearer "), urlPassword(value))
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) < 4 })
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(texts)
}

// PlainSecrets gives the keys whose secrets are written out in the file, and
// those secrets, for redaction.
func PlainSecrets(dir Dir) (keys, values []string, err error) {
	data, err := readConfig(dir)
	if err != nil {
		return nil, nil, err
	}
	doc, err := parseDocument(dir, data)
	if err != nil {
		return nil, nil, err
	}
	found := doc.findSecrets()
	for _, secret := range found {
		keys = append(keys, secret.at.String())
	}
	return keys, secretTexts(found), nil
}
