package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mymmrac/telego/telegoapi"

	"triggerfish/messages"
)

func badToken(cause string) error {
	return &messages.ChannelError{
		Mishap: messages.Misconfigured, Cause: cause,
		Advice: "Get the bot's token from @BotFather, and store it as this channel's botToken.",
	}
}

// explain words a failure anew, since an address holds the token and Telegram's
// description may quote the message.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if refusal, _ := errors.AsType[*telegoapi.Error](err); refusal != nil {
		return explainRefusal(refusal)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &messages.ChannelError{Cause: "Telegram did not answer in time"}
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &messages.ChannelError{Cause: "cannot reach Telegram: " + failure.Err.Error()}
	}
	return &messages.ChannelError{Cause: "Telegram answered with a server error, or not as the Bot API does"}
}

func explainRefusal(refusal *telegoapi.Error) error {
	failure := &messages.ChannelError{Cause: fmt.Sprintf("Telegram refused the request (status %d)", refusal.ErrorCode)}
	details := refusal.Parameters
	if details == nil {
		details = &telegoapi.ResponseParameters{}
	}
	switch refusal.ErrorCode {
	case http.StatusUnauthorized, http.StatusNotFound:
		return badToken("Telegram rejected the bot token")
	case http.StatusConflict:
		failure.Cause = "another program is receiving this bot's messages"
		failure.Advice = "Stop the other program or delete the bot's webhook, or give this channel a bot of its own."
	case http.StatusTooManyRequests:
		failure.Mishap, failure.Cause = messages.Throttled, "Telegram asked the bot to slow down"
		failure.RetryAfter = time.Duration(details.RetryAfter) * time.Second
	case http.StatusForbidden:
		failure.Mishap, failure.Cause = messages.Undeliverable, "the bot is blocked in that chat, or was never started there"
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		failure.Mishap = messages.Undeliverable
		if details.MigrateToChatID != 0 {
			failure.Cause = "the group has become a supergroup, with a new id"
			failure.Advice = fmt.Sprintf("List it under groups as %d.", details.MigrateToChatID)
		} else if describes(refusal, "chat not found") {
			failure.Cause = "Telegram knows no such chat for this bot"
		}
	}
	return failure
}

// explainPost blames the markup for a bad request, unless something is missing:
// Telegram has many ways to say so, and plain text escapes them all.
func explainPost(err error, parseMode string) error {
	refusal, _ := errors.AsType[*telegoapi.Error](err)
	if parseMode != "" && refusal != nil && refusal.ErrorCode == http.StatusBadRequest && !describes(err, " not found") {
		return &messages.ChannelError{Mishap: messages.BadMarkup, Cause: "Telegram refused the message's markup"}
	}
	return explain(err)
}

// describes reads Telegram's description, which is all that tells one bad
// request from another.
func describes(err error, phrase string) bool {
	refusal, _ := errors.AsType[*telegoapi.Error](err)
	return refusal != nil && strings.Contains(refusal.Description, phrase)
}
