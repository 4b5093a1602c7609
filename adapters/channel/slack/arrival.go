package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"triggerfish/messages"
)

// event is what we read of a message or app_mention. It leaves out the blocks,
// so that a new kind of block cannot make a message unreadable.
type event struct {
	Type, Subtype, Channel, User, Text, TS string

	ThreadTS   string `json:"thread_ts"`
	ParentUser string `json:"parent_user_id"`
	BotID      string `json:"bot_id"`
	Profile    struct {
		Name string `json:"real_name"`
	} `json:"user_profile"`
	Files       []file
	Attachments []struct {
		IsShare bool `json:"is_share"`
		Text    string
		Files   []file
	}
}

type file struct {
	Name, Mimetype string
	Size           int64
	URL            string `json:"url_private"`
}

// arrival reads an envelope, if it holds something that a person said.
func (l *listener) arrival(request socketmode.Request) (messages.Arrival, bool) {
	switch request.Type {
	case socketmode.RequestTypeEventsAPI:
		var payload struct{ Event event }
		if json.Unmarshal(request.Payload, &payload) == nil && payload.Event.isSpeech() && payload.Event.User != l.self {
			return l.message(payload.Event), true
		}
	case socketmode.RequestTypeInteractive:
		return pressed(request.Payload)
	case socketmode.RequestTypeSlashCommands:
		var command slack.SlashCommand
		if json.Unmarshal(request.Payload, &command) == nil {
			arrival := from(command.UserID, command.ChannelID, cmp.Or(command.TriggerID, request.EnvelopeID))
			arrival.SenderName, arrival.Mentioned = command.UserName, true
			arrival.Text = "/" + cmp.Or(strings.TrimPrefix(unescape(command.Text, l.self), "/"), "help")
			return arrival, true
		}
	}
	return messages.Arrival{}, false
}

func (e event) isSpeech() bool {
	return (e.Type == "message" || e.Type == "app_mention") && e.BotID == "" && e.User != "" && e.User != "USLACKBOT" &&
		slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, e.Subtype)
}

// from begins an arrival. Only the ids of direct conversations begin with D.
func from(user, channel, id string) messages.Arrival {
	arrival := messages.Arrival{ID: channel + "/" + id, Chat: user, Sender: user}
	if !strings.HasPrefix(channel, "D") {
		arrival.Chat, arrival.Group = channel, true
	}
	return arrival
}

// message takes its ID from the timestamp, which the two events of a mention share.
func (l *listener) message(e event) messages.Arrival {
	arrival := from(e.User, e.Channel, e.TS)
	arrival.Thread, arrival.SenderName, arrival.Text = e.ThreadTS, e.Profile.Name, unescape(e.Text, l.self)
	arrival.Mentioned = strings.Contains(e.Text, "<@"+l.self+">") || strings.Contains(e.Text, "<@"+l.self+"|")
	if e.ParentUser == l.self {
		arrival.Mentioned, arrival.InReplyTo = true, e.ThreadTS
	}
	own := len(e.Files)
	for _, shared := range e.Attachments {
		if shared.IsShare {
			arrival.Quoted = strings.TrimSpace(arrival.Quoted + "\n\n" + unescape(shared.Text, l.self))
			e.Files = append(e.Files, shared.Files...)
		}
	}
	for i, f := range e.Files {
		switch kind, _, _ := strings.Cut(f.Mimetype, "/"); kind {
		case "audio":
			arrival.Unreadable = "a voice note"
		case "video":
			arrival.Unreadable = "a video"
		default:
			arrival.Attachments = append(arrival.Attachments, l.attachment(f, i >= own))
		}
	}
	return arrival
}

// attachment relies on the library to refuse any host but Slack's.
func (b *Bot) attachment(f file, forwarded bool) messages.Attachment {
	return messages.Attachment{Name: f.Name, Size: f.Size, Forwarded: forwarded, Open: func(ctx context.Context) (io.ReadCloser, error) {
		body, sink := io.Pipe()
		go func() { sink.CloseWithError(explain(b.api.GetFileContext(ctx, f.URL, sink), "botToken")) }()
		return body, nil
	}}
}

var (
	bracketed = regexp.MustCompile(`<[^<>]+>`)
	entities  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// unescape gives the text as it was typed, without mentions of the bot. The
// trimming makes commands of " /new" and "@bot /new".
func unescape(text, self string) string {
	return strings.TrimSpace(entities.Replace(bracketed.ReplaceAllStringFunc(text, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		switch {
		case target == "@"+self:
			return ""
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			return target[:1] + cmp.Or(label, target[1:])
		case strings.HasPrefix(target, "!"):
			return cmp.Or(label, "@"+target[1:])
		case label == "":
			return target
		case slices.Contains([]string{label, "http://" + label, "mailto:" + label, "tel:" + label}, target):
			return label // Slack made the link
		}
		return label + " (" + target + ")"
	})))
}
