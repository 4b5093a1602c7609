package secrets

import (
	"errors"
	"fmt"
)

// maxNamesakes bounds the search for a free name.
const maxNamesakes = 100

// Keep stores a value and overwrites nothing: where the name holds another, it
// takes name-2, and so on. undo removes what it added.
func (s *Store) Keep(name, value string) (keptAs string, undo func() error, err error) {
	keptAs = name
	for n := 2; n <= maxNamesakes; n++ {
		switch held, err := s.Get(keptAs); {
		case errors.Is(err, ErrNotFound):
			return keptAs, func() error { return s.Delete(keptAs) }, s.Set(keptAs, value)
		case err != nil:
			return "", nil, err
		case held == value:
			return keptAs, func() error { return nil }, nil
		}
		keptAs = fmt.Sprintf("%s-%d", name, n)
	}
	return "", nil, fmt.Errorf("%s and its numbered namesakes all hold other values: store it with `tfctl config set`", name)
}
