package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"triggerfish/actors/gate"
	"triggerfish/config"
	"triggerfish/messages"
)

type messageArgs struct {
	Channel   string `json:"channel"`
	Recipient string `json:"recipient" jsonschema:"\"owner\", or the id or address of a person or group"`
	Text      string `json:"text"`
	File      string `json:"file,omitzero" jsonschema:"path of a file to attach"`
}

// MessageTool is the tool that sends a message on a channel.
func MessageTool(cfg *config.Config, readFile messages.FileReader) messages.Tool {
	names := strings.Join(slices.Sorted(maps.Keys(cfg.Channels)), ", ")
	description := "Send a message or a file on a channel (" + names + "). Your answer in this conversation needs no tool."
	return messages.NewTool("message", description, messages.Owner, func(_ context.Context, caller messages.Caller, args messageArgs) (messages.Plan, error) {
		channel, known := cfg.Channels[args.Channel]
		if !known {
			return messages.Plan{}, fmt.Errorf("there is no channel %q: use one of %s", args.Channel, names)
		}
		to, err := recipient(channel, args.Recipient)
		switch {
		case err != nil:
			return messages.Plan{}, err
		case strings.TrimSpace(args.Text) == "" && args.File == "":
			return messages.Plan{}, errors.New("there is nothing to send: give text or a file")
		case args.File != "" && channel.Link.Platform.Facts().NoFiles:
			return messages.Plan{}, fmt.Errorf("%s takes no files: give the path or the content as text", channel.Name)
		}
		out := messages.Outgoing{Session: to.Conversation(cmp.Or(channel.Agent, caller.Agent)), To: to, Text: args.Text}
		plan, err := planAttachment(caller, args.File, readFile, &out)
		if err != nil {
			return plan, err
		}
		plan.Access.Exit = &messages.Exit{Name: to.Chat + " on " + to.Channel, Level: gate.Audience(cfg, to).Clearance}
		here := to.Channel == caller.Audience.Channel && to.Chat == caller.Audience.Chat
		plan.Access.Acts, plan.Access.On = !here && gate.Audience(cfg, to).Role != messages.Owner, to.Channel+":"+to.Chat
		fetch := plan.Run
		plan.Run = func(ctx context.Context) (messages.Result, error) {
			result, err := fetch(ctx)
			if err == nil {
				result.Text, result.Send = "The message is in the outbox, and is being sent.", &out
			}
			return result, err
		}
		return plan, nil
	})
}

func planAttachment(caller messages.Caller, path string, readFile messages.FileReader, out *messages.Outgoing) (messages.Plan, error) {
	if path == "" {
		return messages.Plan{
			Access: messages.Access{Reads: messages.Label{Level: messages.Public}},
			Run:    func(context.Context) (messages.Result, error) { return messages.Result{}, nil },
		}, nil
	}
	return readFile(caller, path, func(_ context.Context, content io.Reader) (string, error) {
		data, err := io.ReadAll(io.LimitReader(content, messages.MaxAttachmentBytes+1))
		if len(data) > messages.MaxAttachmentBytes {
			return "", fmt.Errorf("the file is larger than %d MiB", messages.MaxAttachmentBytes>>20)
		}
		out.File = &messages.File{Name: filepath.Base(path), MIME: http.DetectContentType(data), Data: data}
		return "", err
	})
}

// recipient finds the audience that a name stands for on a channel. One that
// the config does not list has no Person, and so is PUBLIC.
func recipient(channel config.Channel, name string) (messages.Audience, error) {
	toOwner := strings.EqualFold(name, "owner")
	switch {
	case channel.Name == messages.Terminal: // where there is nobody else
		return messages.InTerminal(messages.DefaultName), nil
	case toOwner && channel.Owner == "":
		return messages.Audience{}, fmt.Errorf("no owner is set on %s", channel.Name)
	case toOwner:
		name = channel.Owner
	}
	to := messages.Audience{Channel: channel.Name, Chat: channel.Link.Platform.NormalID(name)}
	if to.Chat == "" || len(to.Chat) > 320 {
		return to, fmt.Errorf(`that is no recipient on %s: give "owner", or an id or address`, channel.Name)
	}
	if isOwner, isListed := knows(channel, to.Chat); isOwner || isListed {
		to.Person = to.Chat
	} else {
		_, to.Group = channel.Groups[to.Chat]
	}
	return to, nil
}
