package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// staleShare is how much of a value log must be dead before it is rewritten.
const staleShare = 0.5

// Reclaim gives back the room of large values that were deleted, replaced or
// have expired. Badger does that by itself only for small ones.
func (s *Store) Reclaim(ctx context.Context) error {
	s.reclaiming.Lock()
	defer s.reclaiming.Unlock()
	for ctx.Err() == nil && !s.db.IsClosed() {
		// A rewrite goes round the writer, and so round its check.
		if err := (&disk{dir: s.disk.dir, free: s.disk.free}).admit(valueLogBytes); err != nil {
			return err
		}
		if err := s.db.RunValueLogGC(staleShare); errors.Is(err, badger.ErrNoRewrite) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot reclaim room in the store: %w", err)
		}
	}
	return ctx.Err()
}
