package discord

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/bwmarrin/discordgo"

	"triggerfish/adapters/channel/markup"
	"triggerfish/messages"
)

const maxDirects = 10_000

// outgoing is the body of a new or edited message. discordgo's has no nonce.
type outgoing struct {
	Content         string                           `json:"content,omitzero"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags           discordgo.MessageFlags           `json:"flags"`
	Nonce           string                           `json:"nonce,omitzero"`
	EnforceNonce    bool                             `json:"enforce_nonce,omitzero"`
	Components      []discordgo.ActionsRow           `json:"components,omitzero"`
}

// compose makes a body that pings nobody and previews no link.
func compose(post messages.Post) outgoing {
	body := outgoing{Content: post.Text, Flags: discordgo.MessageFlagsSuppressEmbeds, Components: buttons(post)}
	body.AllowedMentions.Parse = []discordgo.AllowedMentionType{}
	if !post.Plain {
		body.Content = markup.Discord(post.Text)
	}
	return body
}

// Send posts a message or a file. Discord recognises a repeat by its nonce.
func (a *Adapter) Send(ctx context.Context, post messages.Post) (string, error) {
	channel, err := a.channelOf(ctx, post.To)
	if err != nil {
		return "", err
	}
	body := compose(post)
	if post.Key != "" { // a nonce has at most 25 characters
		body.Nonce, body.EnforceNonce = fmt.Sprintf("%.12x", sha256.Sum256([]byte(channel+"/"+post.Key))), true
	}
	contentType, encoded, err := encode(body, post.File)
	if err != nil {
		return "", err
	}
	rest, endpoint := a.rest(), discordgo.EndpointChannelMessages(channel)
	answer, err := rest.RequestWithLockedBucket(http.MethodPost, endpoint, contentType, encoded, rest.Ratelimiter.LockBucket(endpoint), 0, discordgo.WithContext(ctx))
	if err != nil {
		return "", explain(err)
	}
	var sent message
	err = json.Unmarshal(answer, &sent)
	return sent.ID, explain(err)
}

func encode(body outgoing, file *messages.File) (contentType string, encoded []byte, err error) {
	if file == nil {
		encoded, err = json.Marshal(body)
		return "application/json", encoded, err
	}
	return discordgo.MultipartBodyWithJSON(body, []*discordgo.File{{Name: file.Name, ContentType: file.MIME, Reader: bytes.NewReader(file.Data)}})
}

// Edit replaces the text of a message.
func (a *Adapter) Edit(ctx context.Context, id string, post messages.Post) error {
	channel, err := a.channelOf(ctx, post.To)
	if err != nil {
		return err
	}
	_, err = a.rest().Request(http.MethodPatch, discordgo.EndpointChannelMessage(channel, id), compose(post), discordgo.WithContext(ctx))
	return explain(err)
}

// Typing shows that a reply is on its way.
func (a *Adapter) Typing(ctx context.Context, to messages.Audience, _ string) error {
	channel, err := a.channelOf(ctx, to)
	if err != nil {
		return err
	}
	return explain(a.rest().ChannelTyping(channel, discordgo.WithContext(ctx)))
}

// channelOf finds the channel in which an audience is reached. To Discord, a
// thread and a direct chat are channels too.
func (a *Adapter) channelOf(ctx context.Context, to messages.Audience) (string, error) {
	id := cmp.Or(to.Thread, to.Chat)
	if _, err := strconv.ParseUint(id, 10, 64); err != nil { // it goes into a URL, and a model may have chosen it
		return "", &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "the recipient is not a Discord id, which is a number"}
	}
	if to.Group {
		return id, nil
	}
	if channel := a.direct(id); channel != "" {
		return channel, nil
	}
	if to.Person == "" { // it may be a channel's id
		if _, err := a.rest().Channel(id, discordgo.WithContext(ctx)); !isFinal(explain(err)) {
			return id, explain(err)
		}
	}
	opened, err := a.rest().UserChannelCreate(id, discordgo.WithContext(ctx))
	if err != nil {
		return "", explain(err)
	}
	a.setDirect(id, opened.ID)
	return opened.ID, nil
}

func (a *Adapter) direct(person string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.directs[person]
}

func (a *Adapter) setDirect(person, channel string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.directs) >= maxDirects {
		clear(a.directs)
	}
	a.directs[person] = channel
}
