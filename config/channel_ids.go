package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// idForm is how a platform names people and groups. The zero form takes any word.
type idForm struct {
	normal func(written string) string
	valid  func(id string) bool
	fault  string // what an id that is not valid is not, and the way forward
}

var (
	numericIDs = idForm{valid: func(id string) bool {
		_, err := strconv.ParseUint(strings.TrimPrefix(id, "-"), 10, 64)
		return err == nil
	}}
	wordIDs = idForm{valid: func(id string) bool { return !strings.ContainsAny(id, "@# ") }}

	phoneNumbers = idForm{
		normal: func(written string) string {
			return strings.Join(strings.FieldsFunc(written, func(r rune) bool { return r < '0' || r > '9' }), "")
		},
		fault: `a phone number: write it with its country code, as in "+1 555 0100"`,
	}
	mailAddresses = idForm{
		normal: strings.ToLower,
		valid:  func(id string) bool { return strings.Contains(id, "@") && !strings.ContainsAny(id, "<> ") },
		fault:  "a mail address: write it alone, as in name@example.com",
	}
)

// id refuses what could never match a sender, such as a user name.
func (r *reader) id(at keyPath, p Platform, written string) string {
	id, form := p.NormalID(written), p.Facts().ids
	if id == "" || form.valid != nil && !form.valid(id) {
		r.fail(at, "%q is not %s", written,
			cmp.Or(form.fault, "an id on "+string(p)+", where a name will not do: `tfctl pair list` shows the id of whoever writes to the bot"))
	}
	return id
}

// byID spells the keys of a list of people or groups as adapters do.
func byID[T any](r *reader, at keyPath, p Platform, written map[string]T) map[string]T {
	listed := map[string]T{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if key == "0" {
			continue
		}
		id := r.id(at.with(key), p, key)
		if _, twice := listed[id]; twice {
			r.fail(at.with(key), "is a second entry for %s: keep one", id)
		}
		listed[id] = written[key]
	}
	return listed
}
