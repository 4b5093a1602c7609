// Package messages is the vocabulary that every other package speaks: labels,
// transcript entries, commands, events and stored records. It holds values and
// pure methods, and imports nothing else of this module.
package messages

import (
	"fmt"
	"strings"
)

// Level says how sensitive data is. The zero Level is none of the four, and
// nothing flows from it or to it.
type Level uint8

// The levels, from least to most sensitive.
const (
	Public Level = iota + 1
	Internal
	Confidential
	Restricted
)

// Levels lists every level, lowest first.
var Levels = [...]Level{Public, Internal, Confidential, Restricted}

var levelNames = [...]string{"PUBLIC", "INTERNAL", "CONFIDENTIAL", "RESTRICTED"}

// ParseLevel reads a level's name in any letter case.
func ParseLevel(name string) (Level, error) {
	for i, known := range levelNames {
		if strings.EqualFold(strings.TrimSpace(name), known) {
			return Levels[i], nil
		}
	}
	return 0, fmt.Errorf("%q is not a level: use PUBLIC, INTERNAL, CONFIDENTIAL or RESTRICTED", name)
}

// Valid reports whether l is one of the four levels.
func (l Level) Valid() bool { return l >= Public && l <= Restricted }

// FlowsTo reports whether data at level l may go to a place at level to.
func (l Level) FlowsTo(to Level) bool { return l.Valid() && to.Valid() && l <= to }

// Capped lowers l to ceiling, where one is stated.
func (l Level) Capped(ceiling Level) Level {
	if ceiling == 0 {
		return l
	}
	return min(l, ceiling)
}

func (l Level) String() string {
	if !l.Valid() {
		return "UNKNOWN"
	}
	return levelNames[l-Public]
}

// MarshalText writes the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText accepts the four names and nothing else.
func (l *Level) UnmarshalText(text []byte) (err error) {
	*l, err = ParseLevel(string(text))
	return err
}

// Label is what is known about data: how sensitive it is, and whether an
// outsider could have written it.
type Label struct {
	Level     Level `json:"level,omitzero"`
	Untrusted bool  `json:"untrusted,omitzero"`
}

// Join returns the higher of each part.
func (l Label) Join(other Label) Label {
	return Label{max(l.Level, other.Level), l.Untrusted || other.Untrusted}
}

func (l Label) String() string {
	if l.Untrusted {
		return l.Level.String() + ", untrusted"
	}
	return l.Level.String()
}
