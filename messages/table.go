package messages

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Write is one change to the store. A nil Value deletes the key.
type Write struct {
	Key   string
	Value []byte
	TTL   time.Duration // zero keeps it for ever
	// Unique fails the whole commit with ErrDuplicate if the key exists.
	Unique bool
}

// ErrDuplicate says that a commit was made before.
var ErrDuplicate = errors.New("it has been taken already")

// For makes a value expire.
func (w Write) For(ttl time.Duration) Write {
	w.TTL = ttl
	return w
}

// Once makes the commit depend on the key being new.
func (w Write) Once() Write {
	w.Unique = true
	return w
}

// Range is the keys that begin with Prefix, starting at Prefix+From.
type Range struct {
	Prefix string
	From   string
	// Reverse goes from high keys to low, and from the last if From is empty.
	Reverse bool
}

// Reader reads what has been committed.
type Reader interface {
	// Get returns nil for a key that is not there.
	Get(key string) ([]byte, error)
	// Scan visits keys in order until visit returns false. A value is valid
	// only during its visit.
	Scan(keys Range, visit func(key string, value []byte) bool) error
}

// Table is a family of keys whose values are T, stored as JSON.
type Table[T any] string

// Put stores a value.
func (t Table[T]) Put(key string, value T) Write {
	return Write{Key: string(t) + key, Value: must(json.Marshal(value))}
}

// Delete removes a value.
func (t Table[T]) Delete(key string) Write { return Write{Key: string(t) + key} }

// Get reads a value.
func (t Table[T]) Get(from Reader, key string) (value T, found bool, err error) {
	data, err := from.Get(string(t) + key)
	if data == nil || err != nil {
		return value, false, err
	}
	value, err = t.decode(key, data)
	return value, err == nil, err
}

// Scan visits values in the order of their keys until visit returns false.
func (t Table[T]) Scan(from Reader, keys Range, visit func(key string, value T) bool) error {
	var damaged error
	keys.Prefix = string(t) + keys.Prefix
	err := from.Scan(keys, func(key string, data []byte) bool {
		var value T
		key = key[len(t):]
		value, damaged = t.decode(key, data)
		return damaged == nil && visit(key, value)
	})
	if err != nil {
		return err
	}
	return damaged
}

// List reads every value whose key begins with prefix.
func (t Table[T]) List(from Reader, prefix string) ([]T, error) {
	values := []T{}
	err := t.Scan(from, Range{Prefix: prefix}, func(_ string, value T) bool {
		values = append(values, value)
		return true
	})
	return values, err
}

func (t Table[T]) decode(key string, data []byte) (value T, err error) {
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("the stored record %s%s is damaged: %w", string(t), key, err)
	}
	return value, nil
}
