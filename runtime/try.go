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
	err = greetModel(ctx, cfg.Models, cfg.Models.Primary)
	if failure, ok := errors.AsType[*messages.ModelError](err); ok {
		return fmt.Errorf("%w. %s", err, failure.Advice())
	}
	return err
}

func greetModel(ctx context.Context, models config.Models, ref messages.ModelRef) error {
	_, err := model.New(models.Providers[ref.Provider]).Complete(ctx, messages.ModelRequest{
		Model:   ref,
		System:  "This is a connection test.",
		History: []messages.Entry{{Speaker: messages.FromUser, Text: "Reply with the word OK."}},
	}, func(string) {})
	return err
}
