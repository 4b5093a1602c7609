package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/messages"
)

func TestTidyingGoesOnAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 13*time.Hour)
		defer cancel()
		var told []string
		began, failure := time.Now(), errors.New("no room")
		keepTidy(ctx, func(context.Context, messages.None) (messages.None, error) { return messages.None{}, failure }, func(event messages.Event) {
			health, _ := event.(messages.Health)
			told, failure = append(told, fmt.Sprintf("%v:%s", time.Since(began), health.Cause)), nil
		})
		if want := []string{"10m0s:no room", "6h10m0s:", "12h10m0s:"}; !slices.Equal(told, want) {
			t.Errorf("tidied at %q, want %q", told, want)
		}
	})
}
