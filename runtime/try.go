package runtime

import (
	"context"
	"errors"
	"fmt"

	"triggerfish/adapters/model"
	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

// TryModel makes one small call to the primary model.
func TryModel(ctx context.Context, dir config.Dir) error {
	cfg, err := config.Load(dir, secrets.Open(dir))
	if err != nil {
		return err
	}
	primary := cfg.Models.Primary
	_, err = model.New(cfg.Models.Providers[primary.Provider]).Complete(ctx, messages.ModelRequest{
		Model:   primary,
		System:  "This is a connection test.",
		History: []messages.Entry{{Speaker: messages.FromUser, Text: "Reply with the word OK."}},
	}, func(string) {})
	if failure, ok := errors.AsType[*messages.ModelError](err); ok {
		return fmt.Errorf("%w. %s", err, failure.Advice())
	}
	return err
}
