package discord

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"triggerfish/messages"
)

// message is what we read of one. discordgo's own type knows no forwards, and
// fails to decode a component that is newer than itself.
type message struct {
	ID          string                        `json:"id"`
	ChannelID   string                        `json:"channel_id"`
	GuildID     string                        `json:"guild_id"`
	WebhookID   string                        `json:"webhook_id"`
	Type        discordgo.MessageType         `json:"type"`
	Flags       discordgo.MessageFlags        `json:"flags"`
	Author      user                          `json:"author"`
	Content     string                        `json:"content"`
	Mentions    []user                        `json:"mentions"`
	Attachments []discordgo.MessageAttachment `json:"attachments"`
	Stickers    []discordgo.StickerItem       `json:"sticker_items"`
	Poll        *struct{}                     `json:"poll"`
	RepliesTo   *message                      `json:"referenced_message"`
	Forwards    []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name"`
	Bot        bool   `json:"bot"`
	System     bool   `json:"system"`
}

// isFromPerson leaves out bots, webhooks, and notices such as a pin or a new member.
func (m message) isFromPerson() bool {
	written := m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
	return written && !m.Author.Bot && !m.Author.System && m.WebhookID == ""
}

func (m message) unreadable() string {
	switch {
	case m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0:
		return "a voice note"
	case m.Poll != nil:
		return "a poll"
	case len(m.Stickers) > 0 && m.Content == "":
		return "a sticker"
	}
	return ""
}

func (a *Adapter) arrival(m message, in chat) messages.Arrival {
	bot := a.position.Session.BotID
	arrival := messages.Arrival{
		ID: m.ID, Chat: m.Author.ID, Group: in.Group,
		Sender: m.Author.ID, SenderName: cmp.Or(m.Author.GlobalName, m.Author.Username),
		Mentioned:  slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == bot }),
		Text:       strings.TrimSpace(strings.NewReplacer("<@"+bot+">", "", "<@!"+bot+">", "").Replace(m.Content)),
		Unreadable: m.unreadable(),
	}
	switch {
	case in.Parent != "":
		arrival.Chat, arrival.Thread = in.Parent, in.ID
	case in.Group:
		arrival.Chat = in.ID
	}
	var quotes []string
	if earlier := m.RepliesTo; earlier != nil && earlier.Author.ID == bot {
		arrival.InReplyTo, arrival.Mentioned = earlier.ID, true
	} else if earlier != nil {
		quotes = append(quotes, earlier.Content)
	}
	files := m.Attachments
	for _, forward := range m.Forwards {
		quotes, files = append(quotes, forward.Message.Content), append(files, forward.Message.Attachments...)
		arrival.Unreadable = cmp.Or(arrival.Unreadable, forward.Message.unreadable())
	}
	arrival.Quoted = strings.Join(quotes, "\n\n")
	for i, file := range files {
		arrival.Attachments = append(arrival.Attachments, messages.Attachment{
			Name: file.Filename, Size: int64(file.Size), Forwarded: i >= len(m.Attachments),
			Open: func(ctx context.Context) (io.ReadCloser, error) { return a.download(ctx, file.URL) },
		})
	}
	return arrival
}

// download sends no token: an attachment's address is signed.
func (a *Adapter) download(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !a.hosts(request.URL) {
		return nil, errors.New("the attachment is not on Discord's own hosts")
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, explain(err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, refusal(response.StatusCode, 0)
	}
	return response.Body, nil
}

func (a *Adapter) hosts(file *url.URL) bool {
	origin := file.Scheme + "://" + file.Host + "/"
	return origin == "https://cdn.discordapp.com/" || origin == "https://media.discordapp.net/" || strings.HasPrefix(a.root+"/", origin)
}
