package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"triggerfish/adapters/model"
	"triggerfish/adapters/secrets"
	"triggerfish/adapters/tool/mcp"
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
	if failure, ok := errors.AsType[*messages.ModelError](err); ok && failure.Fault != messages.BadRequest {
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

// TryMCP reads a [config.MCPServer] as JSON, connects to it once, and writes
// the list of its tools as JSON.
func TryMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	var entry config.MCPServer
	if err := json.NewDecoder(in).Decode(&entry); err != nil {
		return err
	}
	tools, err := mcp.Try(ctx, entry)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(tools)
}
