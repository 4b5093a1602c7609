// Package slack speaks to Slack: Socket Mode in, the Web API out.
package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"triggerfish/adapters/channel/markup"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxPostLength = 40_000 // past this, chat.postMessage truncates
	maxEditBytes  = 4_000  // past this, chat.update refuses
)

// Bot is one Slack app in one workspace.
type Bot struct {
	api     *slack.Client
	directs sync.Map // a person's id to the id of their conversation with the bot
}

// New makes the adapter, without connecting.
func New(link config.Link) *Bot {
	root := cmp.Or(link.Endpoint, "https://slack.com/api")
	return &Bot{api: slack.New(link.Token, slack.OptionAppLevelToken(link.AppToken), slack.OptionAPIURL(root+"/"))}
}

// Traits are Slack's limits: a message a second to each conversation, with bursts.
func (*Bot) Traits() messages.Traits {
	each := messages.Pace{Every: time.Second, Burst: 20}
	return messages.Traits{
		Fits: func(text string) bool {
			return markup.UTF16Len(slackutilsx.EscapeMessage(text)) <= maxPostLength && markup.UTF16Len(markup.Slack(text)) <= maxPostLength
		},
		Overall: messages.Pace{Every: 200 * time.Millisecond, Burst: 100}, Direct: each, Group: each,
	}
}

// Send posts a message or a file.
func (b *Bot) Send(ctx context.Context, post messages.Post) (string, error) {
	channel, err := b.conversation(ctx, post.To.Chat)
	if err != nil {
		return "", err
	}
	if post.File != nil {
		return "", b.upload(ctx, channel, post.To.Thread, post.File)
	}
	options := []slack.MsgOption{
		slack.MsgOptionText(render(post), false), slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(),
	}
	if post.To.Thread != "" {
		options = append(options, slack.MsgOptionTS(post.To.Thread))
	}
	if post.Plain {
		options = append(options, slack.MsgOptionDisableMarkdown())
	}
	if post.Approval != "" {
		options = append(options, buttons(post))
	}
	_, id, err := b.api.PostMessageContext(ctx, channel, options...)
	return id, explain(err, "botToken")
}

// Edit replaces a message's text. chat.update takes less than a post, and has
// no switch for link previews. So a draft stops growing at that limit or at a
// link, and is then deleted to make way for a new message.
func (b *Bot) Edit(ctx context.Context, id string, post messages.Post) error {
	channel, err := b.conversation(ctx, post.To.Chat)
	if err != nil {
		return err
	}
	if text := render(post); post.Approval == "" && len(text) <= maxEditBytes && !strings.Contains(text, "://") {
		_, _, _, err = b.api.UpdateMessageContext(ctx, channel, id, slack.MsgOptionText(text, false), slack.MsgOptionParse(false))
		return explain(err, "botToken")
	}
	if post.Unfinished {
		return nil
	}
	_, _, _ = b.api.DeleteMessageContext(ctx, channel, id) // a draft left behind must not hold up the reply
	return &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "Slack cannot take this text as an edit"}
}

func render(post messages.Post) string {
	if post.Plain {
		return slackutilsx.EscapeMessage(post.Text)
	}
	return markup.Slack(post.Text)
}

func (b *Bot) upload(ctx context.Context, channel, thread string, file *messages.File) error {
	if len(file.Data) == 0 {
		return &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "Slack takes no empty file"}
	}
	_, err := b.api.UploadFileContext(ctx, slack.UploadFileParameters{
		Channel: channel, ThreadTimestamp: thread,
		Filename: cmp.Or(file.Name, "file"), FileSize: len(file.Data), Reader: bytes.NewReader(file.Data),
	})
	return explain(err, "botToken")
}

// conversation is where to post for a chat. Only people's ids begin with U or W.
func (b *Bot) conversation(ctx context.Context, chat string) (string, error) {
	if !strings.HasPrefix(chat, "U") && !strings.HasPrefix(chat, "W") {
		return chat, nil
	}
	if id, known := b.directs.Load(chat); known {
		return id.(string), nil
	}
	opened, _, _, err := b.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{chat}})
	if err != nil {
		return "", explain(err, "botToken")
	}
	b.directs.Store(chat, opened.ID)
	return opened.ID, nil
}

// explain types the error of a call made with the token under key. It keeps
// only Slack's code, since the library's own errors may quote a signed URL.
func explain(err error, key string) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &messages.ChannelError{Mishap: messages.Throttled, Cause: "Slack asks the bot to slow down", RetryAfter: limit.RetryAfter}
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return &messages.ChannelError{Cause: fmt.Sprintf("Slack answered with HTTP %d", status.Code)}
	}
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	if !ok {
		return &messages.ChannelError{Cause: "Slack cannot be reached"}
	}
	failure := &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "Slack refused: " + refusal.Err}
	switch refusal.Err {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		failure.Mishap, failure.Cause = messages.Misconfigured, fmt.Sprintf("Slack rejected the %s (%s)", key, refusal.Err)
		failure.Advice = "Copy it anew from api.slack.com/apps: botToken begins with xoxb-, and appToken with xapp-."
	case "missing_scope":
		failure.Mishap = messages.Misconfigured
		failure.Advice = fmt.Sprintf("Give the %s the scope %s at api.slack.com/apps, and reinstall the app.", key, refusal.Needed)
	case "ratelimited", "rate_limited":
		failure.Mishap = messages.Throttled
	case "internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		failure.Mishap = messages.Unreachable
	case "not_in_channel":
		failure.Advice = "Invite the bot to that channel with /invite."
	}
	return failure
}
