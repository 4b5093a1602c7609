// Package telegram speaks the Telegram Bot API, by long polling.
package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mymmrac/telego"
	"github.com/mymmrac/telego/telegoapi"
	"golang.org/x/net/html"

	"triggerfish/adapters/channel/markup"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	apiRoot   = "https://api.telegram.org"
	textLimit = 4096 // UTF-16 units
	perSecond = 30   // messages to all chats together
)

// useStandardJSON makes telego behave alike with and without its build tag
// stdjson, which only leaves its other JSON library out of the program.
var useStandardJSON = sync.OnceFunc(func() {
	telego.SetJSONMarshal(json.Marshal)
	telego.SetJSONUnmarshal(json.Unmarshal)
})

// Bot is one Telegram account.
type Bot struct {
	api    *telego.Bot // nil if the token is malformed
	client *http.Client
	root   string
}

// New does no I/O: Listen reports a bad token.
func New(link config.Link) *Bot {
	useStandardJSON()
	b := &Bot{root: cmp.Or(link.Endpoint, apiRoot), client: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: perSecond, IdleConnTimeout: time.Minute,
			// Without pings, a dead HTTP/2 connection would serve every retry.
			HTTP2: &http.HTTP2Config{SendPingTimeout: pollLasts + pollGrace},
		},
		// Every address holds the token, and a redirect would pass it on.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	b.api, _ = telego.NewBot(link.Token, telego.WithAPIServer(b.root), telego.WithHTTPClient(b.client),
		telego.WithRequestConstructor(requests{}), telego.WithDiscardLogger())
	return b
}

// requests sends no parameters as {}, since some servers refuse telego's null.
type requests struct{ telegoapi.DefaultConstructor }

func (r requests) JSONRequest(parameters any) (*telegoapi.RequestData, error) {
	if parameters == nil {
		parameters = struct{}{}
	}
	return r.DefaultConstructor.JSONRequest(parameters)
}

// Traits are the limits in Telegram's FAQ for bots.
func (*Bot) Traits() messages.Traits {
	return messages.Traits{
		// Telegram counts a message once its markup is parsed away.
		Fits: func(markdown string) bool {
			return markup.UTF16Len(markdown) <= textLimit && shownLength(markup.Telegram(markdown)) <= textLimit
		},
		Overall:     messages.Pace{Every: time.Second / perSecond, Burst: perSecond},
		Direct:      messages.Pace{Every: time.Second, Burst: 20},
		Group:       messages.Pace{Every: 4 * time.Second, Burst: 5}, // 20 in any minute
		TypingLasts: 5 * time.Second,
	}
}

func shownLength(rendered string) (length int) {
	for tokens := html.NewTokenizer(strings.NewReader(rendered)); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return length
		case html.TextToken:
			length += markup.UTF16Len(string(tokens.Text()))
		}
	}
}

// Send posts a text, or a file as a document, which Telegram leaves unchanged.
func (b *Bot) Send(ctx context.Context, post messages.Post) (string, error) {
	var sent *telego.Message
	var err error
	chat, topic := place(post.To)
	text, mode := render(post)
	if post.File != nil {
		sent, err = b.api.SendDocument(ctx, &telego.SendDocumentParams{
			ChatID: chat, MessageThreadID: topic,
			Document: telego.InputFile{File: upload{bytes.NewReader(post.File.Data), post.File.Name}},
		})
	} else {
		params := &telego.SendMessageParams{
			ChatID: chat, MessageThreadID: topic, Text: text, ParseMode: mode,
			LinkPreviewOptions: &telego.LinkPreviewOptions{IsDisabled: true},
		}
		if buttons := keyboard(post); buttons != nil { // a nil one would go as null
			params.ReplyMarkup = buttons
		}
		sent, err = b.api.SendMessage(ctx, params)
	}
	if err != nil || sent == nil {
		return "", explainPost(err, mode)
	}
	return strconv.Itoa(sent.MessageID), nil
}

// Edit replaces the text of a message that Send posted.
func (b *Bot) Edit(ctx context.Context, id string, post messages.Post) error {
	chat, _ := place(post.To)
	text, mode := render(post)
	number, _ := strconv.Atoi(id) // Telegram finds no message 0
	_, err := b.api.EditMessageText(ctx, &telego.EditMessageTextParams{
		ChatID: chat, MessageID: number, Text: text, ParseMode: mode, ReplyMarkup: keyboard(post),
		LinkPreviewOptions: &telego.LinkPreviewOptions{IsDisabled: true},
	})
	if describes(err, "message is not modified") {
		return nil
	}
	return explainPost(err, mode)
}

// Typing shows that a reply is on its way.
func (b *Bot) Typing(ctx context.Context, to messages.Audience, _ string) error {
	chat, topic := place(to)
	return explain(b.api.SendChatAction(ctx, &telego.SendChatActionParams{ChatID: chat, MessageThreadID: topic, Action: telego.ChatActionTyping}))
}

// place takes an id in one spelling only. Under another, such as a public
// @name, the chat's own level would not apply.
func place(to messages.Audience) (chat telego.ChatID, topic int) {
	if id, _ := strconv.ParseInt(to.Chat, 10, 64); strconv.FormatInt(id, 10) == to.Chat {
		chat.ID = id // else Telegram finds no chat
	}
	topic, _ = strconv.Atoi(to.Thread)
	return chat, topic
}

func render(post messages.Post) (text, parseMode string) {
	if post.Plain || post.File != nil {
		return post.Text, ""
	}
	return markup.Telegram(post.Text), telego.ModeHTML
}

type upload struct {
	*bytes.Reader
	name string
}

func (u upload) Name() string { return u.name }
