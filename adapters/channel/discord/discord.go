// Package discord speaks Discord: the gateway for what arrives, REST for what
// is sent and for what was missed.
package discord

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"triggerfish/adapters/channel/markup"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	ownRoot      = "https://discord.com/api/v10"
	messageLimit = 2000
	callWithin   = time.Minute
	tokenAdvice  = "Reset the token under Bot in the Discord Developer Portal, and set it as this channel's botToken."
)

// Adapter is one bot's connection to Discord.
type Adapter struct {
	token, root string
	client      *http.Client
	position    *position // nil until the first Listen, which alone uses it

	mu      sync.Mutex
	directs map[string]string // the channel of each person's direct chat
}

// New makes an adapter, and does no I/O.
func New(link config.Link) *Adapter {
	root := cmp.Or(link.Endpoint, ownRoot)
	return &Adapter{
		token: strings.TrimPrefix(link.Token, "Bot "), root: root, directs: map[string]string{},
		client: &http.Client{
			Transport: rerooted(root), Timeout: callWithin,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Traits are Discord's: 50 requests a second, and five messages in five seconds to a channel.
func (*Adapter) Traits() messages.Traits {
	chat := messages.Pace{Every: time.Second, Burst: 5}
	return messages.Traits{
		Fits: func(markdown string) bool {
			return markup.UTF16Len(markdown) <= messageLimit && markup.UTF16Len(markup.Discord(markdown)) <= messageLimit
		},
		Overall: messages.Pace{Every: time.Second / 50, Burst: 50}, Direct: chat, Group: chat,
		TypingLasts: 10 * time.Second,
	}
}

// rest makes a session for one call. A shared one would sleep on its rate
// limits, deaf to the context, and pacing is the channel actor's job.
func (a *Adapter) rest() *discordgo.Session {
	return &discordgo.Session{
		Token: "Bot " + a.token, Client: a.client, Ratelimiter: discordgo.NewRatelimiter(), LogLevel: -1,
		UserAgent: "DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ")",
	}
}

// rerooted sends API calls to another root, since discordgo's own is a package variable.
type rerooted string

func (root rerooted) RoundTrip(request *http.Request) (*http.Response, error) {
	if path, isAPI := strings.CutPrefix(request.URL.String(), discordgo.EndpointAPI); isAPI {
		target, err := url.Parse(string(root) + "/" + path)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.URL, request.Host = target, target.Host
	}
	return http.DefaultTransport.RoundTrip(request)
}

// explain turns the error of a call into a ChannelError. It passes on no text
// from a response or a URL, which may quote a message or hold a signature.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if limited, ok := errors.AsType[*discordgo.RateLimitError](err); ok {
		return &messages.ChannelError{Mishap: messages.Throttled, Cause: "Discord's rate limit was reached", RetryAfter: limited.RetryAfter}
	}
	if refused, ok := errors.AsType[*discordgo.RESTError](err); ok {
		return refusal(refused.Response.StatusCode, cmp.Or(refused.Message, &discordgo.APIErrorMessage{}).Code)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return &messages.ChannelError{Cause: "Discord cannot be reached: " + failed.Err.Error()}
	}
	return &messages.ChannelError{Cause: "Discord gave no usable answer"}
}

func refusal(status, code int) *messages.ChannelError {
	failure := &messages.ChannelError{Mishap: messages.Undeliverable, Cause: fmt.Sprintf("Discord answered HTTP %d, code %d", status, code)}
	switch {
	case status == http.StatusUnauthorized:
		return tokenRejected()
	case code == discordgo.ErrCodeOpeningDirectMessagesTooFast:
		failure.Mishap = messages.Throttled
	case code == discordgo.ErrCodeCannotSendMessagesToThisUser:
		failure.Cause, failure.Advice = "Discord lets the bot send this person no direct message", "They must share a server with the bot, and allow direct messages from it."
	case code == discordgo.ErrCodeMissingAccess, code == discordgo.ErrCodeMissingPermissions:
		failure.Cause, failure.Advice = "the bot lacks a permission in that Discord channel", "Give it View Channel, Send Messages, Send Messages in Threads, Attach Files and Read Message History."
	case status == http.StatusRequestEntityTooLarge:
		failure.Cause = "the file is larger than Discord takes there"
	case status >= 500, status < 400, status == http.StatusRequestTimeout:
		failure.Mishap = messages.Unreachable
	}
	return failure
}

func tokenRejected() *messages.ChannelError {
	return &messages.ChannelError{Mishap: messages.Misconfigured, Cause: "Discord rejected the bot token", Advice: tokenAdvice}
}

// isFinal reports whether Discord will refuse the same call again.
func isFinal(err error) bool {
	failure, ok := errors.AsType[*messages.ChannelError](err)
	return ok && failure.Mishap == messages.Undeliverable
}
