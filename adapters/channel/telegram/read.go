package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/mymmrac/telego"

	"triggerfish/messages"
)

// maxPhotoSide is the most pixels a side that every provider takes.
const maxPhotoSide = 2000

// read reports false for what is not for the agent: other bots' messages and
// commands, and notices such as that someone joined.
func (b *Bot) read(me *telego.User, raw json.RawMessage) (messages.Arrival, bool) {
	m, understood := decode(raw)
	in := messages.Arrival{
		// Each bot has its own numbers for the messages of each chat.
		ID:    fmt.Sprintf("%d/%d/%d", me.ID, m.Chat.ID, m.MessageID),
		Chat:  strconv.FormatInt(m.Chat.ID, 10),
		Group: m.Chat.Type != telego.ChatTypePrivate,
	}
	switch {
	case m.SenderChat != nil: // an anonymous admin or a channel: From is a stand-in
		in.SenderName = m.SenderChat.Title
	case m.From == nil || m.From.IsBot:
		return in, false
	default:
		in.Sender, in.SenderName = strconv.FormatInt(m.From.ID, 10), strings.TrimSpace(m.From.FirstName+" "+m.From.LastName)
	}
	if m.IsTopicMessage { // any reply in a supergroup has a thread id
		in.Thread = strconv.Itoa(m.MessageThreadID)
	}
	if in.Unreadable = unreadable(m); !understood {
		in.Unreadable = "this kind of message"
	}
	in.Attachments = b.attachments(m)
	if m.ForwardOrigin != nil || m.ViaBot != nil {
		in.Quoted = words(m)
		for i := range in.Attachments {
			in.Attachments[i].Forwarded = true
		}
	} else if !readOwnWords(&in, me, m) {
		return in, false
	}
	says := in.Text != "" || in.Quoted != "" || in.Unreadable != "" || in.Attachments != nil
	readReply(&in, me, m)
	return in, says || in.Mentioned && words(m) != ""
}

// decode gives at least the envelope of a message that is newer than telego.
func decode(raw json.RawMessage) (m *telego.Message, understood bool) {
	if m = new(telego.Message); json.Unmarshal(raw, m) == nil {
		return m, true
	}
	var envelope struct {
		ID         int `json:"message_id"`
		Chat       telego.Chat
		From       *telego.User
		SenderChat *telego.Chat `json:"sender_chat"`
	}
	_ = json.Unmarshal(raw, &envelope) // with no sender it is left out
	return &telego.Message{MessageID: envelope.ID, Chat: envelope.Chat, From: envelope.From, SenderChat: envelope.SenderChat}, false
}

func words(m *telego.Message) string { return cmp.Or(m.Text, m.Caption) }

// readOwnWords takes the bot's name out of the text. It reports false for a
// command to another bot.
func readOwnWords(in *messages.Arrival, me *telego.User, m *telego.Message) bool {
	units := utf16.Encode([]rune(words(m)))
	for _, e := range slices.Backward(slices.Concat(m.Entities, m.CaptionEntities)) {
		end := e.Offset + e.Length
		if e.Type == telego.EntityTypeMention && 0 <= e.Offset && e.Offset < end && end <= len(units) &&
			strings.EqualFold(string(utf16.Decode(units[e.Offset:end])), "@"+me.Username) {
			units, in.Mentioned = slices.Delete(units, e.Offset, end), true
		}
	}
	in.Text = strings.TrimSpace(string(utf16.Decode(units)))
	first := in.Text[:strings.IndexFunc(in.Text+" ", unicode.IsSpace)]
	command, addressee, addressed := strings.Cut(first, "@")
	if strings.LastIndex(first, "/") != 0 {
		return true
	}
	if addressed && !strings.EqualFold(addressee, me.Username) {
		return !in.Group
	}
	in.Text, in.Mentioned = command+in.Text[len(first):], in.Mentioned || addressed
	if strings.EqualFold(command, "/start") { // what the Start button sends
		in.Text = "/help"
	}
	return true
}

func readReply(in *messages.Arrival, me *telego.User, m *telego.Message) {
	var quoted string
	switch earlier := m.ReplyToMessage; {
	case earlier != nil && earlier.ForumTopicCreated != nil: // how a topic's every message arrives
	case earlier != nil && earlier.From != nil && earlier.From.ID == me.ID:
		in.InReplyTo, in.Mentioned = strconv.Itoa(earlier.MessageID), true
	case m.Quote != nil && !quotesBotElsewhere(me, m):
		quoted = m.Quote.Text
	case earlier != nil:
		quoted = words(earlier)
	}
	in.Quoted = strings.TrimSpace(quoted + "\n\n" + in.Quoted)
}

func quotesBotElsewhere(me *telego.User, m *telego.Message) bool {
	if m.ExternalReply == nil {
		return false
	}
	origin, ok := m.ExternalReply.Origin.(*telego.MessageOriginUser)
	return ok && origin.SenderUser.ID == me.ID
}

func unreadable(m *telego.Message) string {
	switch {
	case m.Voice != nil:
		return "a voice note"
	case m.Audio != nil:
		return "audio"
	case m.Video != nil, m.VideoNote != nil, m.Animation != nil:
		return "a video"
	case m.Sticker != nil:
		return "a sticker"
	case m.Location != nil:
		return "a location"
	case m.Contact != nil:
		return "a contact"
	case m.Poll != nil, m.Checklist != nil, m.Dice != nil, m.Game != nil, m.Story != nil, m.PaidMedia != nil:
		return "this kind of message"
	}
	return ""
}

func (b *Bot) attachments(m *telego.Message) []messages.Attachment {
	if d := m.Document; d != nil {
		return b.attachment(d.FileID, cmp.Or(d.FileName, "document"), d.FileSize)
	}
	if len(m.Photo) == 0 {
		return nil
	}
	// The largest size that models take or, failing that, the smallest.
	photo := slices.MaxFunc(m.Photo, func(a, b telego.PhotoSize) int { return cmp.Compare(fitness(a), fitness(b)) })
	return b.attachment(photo.FileID, "photo.jpg", int64(photo.FileSize))
}

func fitness(photo telego.PhotoSize) int {
	side := max(photo.Width, photo.Height)
	if side > maxPhotoSide {
		return -side
	}
	return side
}

func (b *Bot) attachment(id, name string, size int64) []messages.Attachment {
	return []messages.Attachment{{Name: name, Size: size, Open: func(ctx context.Context) (io.ReadCloser, error) {
		body, err := b.download(ctx, id)
		return body, explain(err)
	}}}
}

func (b *Bot) download(ctx context.Context, id string) (io.ReadCloser, error) {
	file, err := b.api.GetFile(ctx, &telego.GetFileParams{FileID: id})
	if err != nil || file == nil {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.api.FileDownloadURL(file.FilePath), http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	return response.Body, nil
}
