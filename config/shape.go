package config

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
)

// shape checks a part of the file against the type that it will be decoded
// into, which koanf cannot do with line numbers, and returns it as koanf takes
// it: with one spelling for each key, and secrets in place of references.
//
// Beside `koanf:"key"`, a field may be tagged `also:"otherSpelling"`, and one
// field of a struct `short:"true"` to take a lone value written in its place.
func (r *reader) shape(n *yaml.Node, t reflect.Type, at keyPath) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case isScalar(t) && n.Kind == yaml.ScalarNode && !isNull(n):
		return r.scalar(n.Value, t, at)
	case isScalar(t):
		r.fail(at, "needs one value, written after the colon")
	case isNull(n):
		return nil
	case t.Kind() == reflect.Slice:
		return r.list(n, t.Elem(), at)
	case n.Kind == yaml.MappingNode:
		return r.mapping(n, t, at)
	case n.Kind == yaml.ScalarNode && shortKey(t) != "":
		return map[string]any{shortKey(t): r.scalar(n.Value, reflect.TypeFor[string](), at)}
	case t.Kind() == reflect.Struct:
		r.fail(at, "needs `key: value` lines, indented; its keys are %s", strings.Join(keysOf(t), ", "))
	default:
		r.fail(at, "needs `name: value` lines, indented, with no dash before them")
	}
	return nil
}

// list also takes one item in place of a list.
func (r *reader) list(n *yaml.Node, item reflect.Type, at keyPath) []any {
	nodes := n.Content
	if n.Kind != yaml.SequenceNode {
		nodes = []*yaml.Node{n}
	}
	values := make([]any, len(nodes))
	for i, node := range nodes {
		at := at.with(strconv.Itoa(i))
		r.lines[at.id()] = node.Line
		values[i] = r.shape(unalias(node), item, at)
	}
	return values
}

func (r *reader) mapping(n *yaml.Node, t reflect.Type, parent keyPath) map[string]any {
	values, spelt := map[string]any{}, map[string]*yaml.Node{}
	for _, e := range entries(n) {
		at := parent.with(e.key.Value)
		r.lines[at.id()] = e.key.Line
		if r.skipUnbuilt(e.value, at) || t == reflect.TypeFor[channelsFile]() && r.skipUnbuiltChannel(e, at) {
			continue
		}
		key, valueType, err := lookUp(t, e.key.Value)
		switch {
		case strings.HasPrefix(e.key.Value, "\u00a0"):
			r.fail(at, "is indented with no-break spaces, as text copied from a page may be: type ordinary ones")
		case err != nil && t.Kind() == reflect.Struct:
			r.fail(at, "unknown key; did you mean %q?", nearest(e.key.Value, append(keysOf(t), unbuiltUnder(parent)...)))
		case err != nil:
			r.fail(at, "%v", err)
		case spelt[key] != nil:
			r.fail(at, "is another spelling of %s on line %d: keep one", spelt[key].Value, spelt[key].Line)
		case t.Kind() == reflect.Map || !isNull(e.value):
			at = parent.with(key)
			spelt[key], r.lines[at.id()] = e.key, e.key.Line
			values[key] = r.shape(e.value, valueType, at)
		}
	}
	return values
}

// nearest is the known word that is most like a misspelt one.
func nearest(written string, known []string) string {
	distance := func(word string) int {
		return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(fmt.Sprintf("%.64s", written)))
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}

func (r *reader) scalar(text string, t reflect.Type, at keyPath) any {
	if name, isReference := strings.CutPrefix(text, SecretPrefix); isReference {
		if r.source == nil && name != "" {
			r.unread = append(r.unread, at)
			return nil
		}
		var err error
		if text, err = r.secret(name); err != nil {
			r.fail(at, "%v", err)
			return nil
		}
	} else if _, isSecret := SecretName(at); isSecret && text != "" {
		if strings.HasPrefix(strings.ToLower(text), SecretPrefix) || strings.HasPrefix(text, "${") && strings.HasSuffix(text, "}") {
			r.fail(at, `would be sent as it stands: store the secret with `+"`tfctl config set-secret NAME`"+`, and write "secret:NAME", in lower case`)
		}
		r.secrets = append(r.secrets, text)
	}
	value, err := parseScalar(text, t)
	if err != nil {
		r.fail(at, "%v", err)
	}
	return value
}

func parseScalar(text string, t reflect.Type) (any, error) {
	if parser, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler); ok {
		return text, parser.UnmarshalText([]byte(text))
	}
	switch t.Kind() {
	case reflect.Int, reflect.Int64:
		n, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number: write digits alone", text)
		}
		return n, nil
	case reflect.Bool:
		var yes bool
		if yaml.Unmarshal([]byte(text), &yes) != nil {
			return nil, fmt.Errorf("%q is neither true nor false: write one of them", text)
		}
		return yes, nil
	default:
		return strings.TrimSpace(text), nil
	}
}

func isScalar(t reflect.Type) bool {
	return t.Kind() != reflect.Struct && t.Kind() != reflect.Map && t.Kind() != reflect.Slice
}

// lookUp gives the usual spelling of a struct's or map's key, and its value's type.
func lookUp(t reflect.Type, key string) (string, reflect.Type, error) {
	if t.Kind() == reflect.Map {
		if parser, ok := reflect.New(t.Key()).Interface().(encoding.TextUnmarshaler); ok {
			err := parser.UnmarshalText([]byte(key))
			return fmt.Sprint(reflect.ValueOf(parser).Elem()), t.Elem(), err
		}
		return key, t.Elem(), nil
	}
	for _, field := range fieldsOf(t) {
		if name := field.Tag.Get("koanf"); key == name || key != "" && key == field.Tag.Get("also") {
			return name, field.Type, nil
		}
	}
	return key, nil, fmt.Errorf("%q is not a known key", key)
}

// fieldsOf includes those of a struct embedded with `koanf:",squash"`.
func fieldsOf(t reflect.Type) []reflect.StructField {
	if t.Kind() != reflect.Struct {
		return nil
	}
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Anonymous })
}

func keysOf(t reflect.Type) (keys []string) {
	for _, field := range fieldsOf(t) {
		keys = append(keys, field.Tag.Get("koanf"))
	}
	return keys
}

func shortKey(t reflect.Type) string {
	for _, field := range fieldsOf(t) {
		if field.Tag.Get("short") != "" {
			return field.Tag.Get("koanf")
		}
	}
	return ""
}

// duration is a length of time above zero, written with its unit.
type duration time.Duration

// UnmarshalText refuses a bare number, which could be seconds or milliseconds.
func (d *duration) UnmarshalText(text []byte) error {
	value, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if err != nil || value <= 0 {
		return fmt.Errorf("%q is not a length of time: write it with its unit, s, m or h, as in 90s or 24h", text)
	}
	*d = duration(value)
	return nil
}

// oneOf reads one of a few words, in any letter case.
func oneOf[T ~string](text []byte, words ...T) (T, error) {
	for _, word := range words {
		if strings.EqualFold(strings.TrimSpace(string(text)), string(word)) {
			return word, nil
		}
	}
	return "", fmt.Errorf("%q is not known: use one of %v", text, words)
}

// number is a setting that must lie between low and high.
func (r *reader) number(at keyPath, value *int, fallback, low, high int) int {
	if value == nil {
		return fallback
	}
	if *value < low || *value > high {
		r.fail(at, "is out of range: use a number from %d to %d", low, high)
	}
	return *value
}
