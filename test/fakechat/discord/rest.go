package discord

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"triggerfish/test/fakechat"
)

const (
	maxFileBytes   = 10 << 20
	suppressEmbeds = 1 << 2
)

type problem struct {
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitzero"`
}

func invalidForm() (int, any) {
	return http.StatusBadRequest, problem{Code: 50035, Message: "Invalid Form Body"}
}

func isDirect(channel string) bool {
	return len(channel) == 19 && strings.HasPrefix(channel, directPrefix)
}

// rest checks the token and the channel, and answers in JSON.
func (f *Fake) rest(call func(*http.Request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		var status int
		var body any
		switch channel := r.PathValue("channel"); {
		case r.Header.Get("Authorization") != "Bot "+Token || f.record.Revoked():
			status, body = http.StatusUnauthorized, problem{Message: "401: Unauthorized"}
		case channel != "" && channel != Channel && channel != Thread && !isDirect(channel):
			status, body = http.StatusNotFound, problem{Code: 10003, Message: "Unknown Channel"}
		default:
			status, body = call(r)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func (f *Fake) getGateway(*http.Request) (int, any) {
	return http.StatusOK, map[string]any{"url": f.gatewayURL(), "shards": 1}
}

func (*Fake) openDirect(r *http.Request) (int, any) {
	var body struct {
		Recipient string `json:"recipient_id"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || !isDirect(directPrefix+body.Recipient) {
		return http.StatusBadRequest, problem{Code: 50033, Message: "Invalid Recipient(s)"}
	}
	return http.StatusOK, map[string]any{"id": directPrefix + body.Recipient, "type": 1}
}

func (*Fake) getChannel(r *http.Request) (int, any) {
	switch id := r.PathValue("channel"); id {
	case Channel: // its parent is a category
		return http.StatusOK, map[string]any{"id": id, "type": 0, "guild_id": guild, "parent_id": "800000000000000009"}
	case Thread:
		return http.StatusOK, map[string]any{"id": id, "type": 11, "guild_id": guild, "parent_id": Channel}
	default:
		return http.StatusOK, map[string]any{"id": id, "type": 1}
	}
}

func (f *Fake) typing(*http.Request) (int, any) {
	f.record.Typed()
	return http.StatusNoContent, nil
}

// listMessages gives those that come next after an id, newest first.
func (f *Fake) listMessages(r *http.Request) (int, any) {
	most, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil || most < 1 || most > 100 {
		return invalidForm()
	}
	page := []Message{}
	for _, m := range f.history {
		if m.ChannelID == r.PathValue("channel") && m.ID > r.FormValue("after") && len(page) < most {
			page = append(page, m)
			f.confirm(m)
		}
	}
	slices.Reverse(page)
	return http.StatusOK, page
}

type form struct {
	Content         string `json:"content"`
	Flags           int    `json:"flags"`
	Nonce           string `json:"nonce"`
	EnforceNonce    bool   `json:"enforce_nonce"`
	AllowedMentions *struct {
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
	Components []struct {
		Components []struct {
			Label string `json:"label"`
			ID    string `json:"custom_id"`
		} `json:"components"`
	} `json:"components"`
	file *fakechat.File
}

func readForm(r *http.Request) (body form, err error) {
	if r.Header.Get("Content-Type") == "application/json" {
		err = json.NewDecoder(r.Body).Decode(&body)
		return body, err
	}
	file, header, err := r.FormFile("files[0]")
	if err != nil {
		return body, err
	}
	body.file = &fakechat.File{Name: header.Filename}
	if body.file.Data, err = io.ReadAll(file); err == nil {
		err = json.Unmarshal([]byte(r.FormValue("payload_json")), &body)
	}
	return body, err
}

// write checks a new or edited message, and has accept take it.
func write(r *http.Request, accept func(form) (int, any)) (int, any) {
	switch body, err := readForm(r); {
	case err != nil || utf8.RuneCountInString(body.Content) > limit || len(body.Nonce) > 25:
		return invalidForm()
	case body.file == nil && strings.TrimSpace(body.Content) == "":
		return http.StatusBadRequest, problem{Code: 50006, Message: "Cannot send an empty message"}
	case body.file != nil && len(body.file.Data) > maxFileBytes:
		return http.StatusRequestEntityTooLarge, problem{Code: 40005, Message: "Request entity too large"}
	default:
		return accept(body)
	}
}

func (f *Fake) createMessage(r *http.Request) (int, any) {
	return write(r, func(body form) (int, any) {
		switch f.record.NextFault() {
		case fakechat.Outage:
			return http.StatusBadGateway, problem{Message: "502: Bad Gateway"}
		case fakechat.Throttle:
			return http.StatusTooManyRequests, problem{Message: "You are being rate limited.", RetryAfter: fakechat.RetryAfter.Seconds()}
		case fakechat.Blocked:
			return http.StatusForbidden, problem{Code: 50007, Message: "Cannot send messages to this user"}
		}
		if earlier, repeated := f.nonces[body.Nonce]; repeated && body.EnforceNonce {
			return http.StatusOK, earlier
		}
		m := f.publish(Message{ChannelID: r.PathValue("channel"), Author: bot(), Content: body.Content})
		f.nonces[body.Nonce] = m
		f.show(m, body)
		return http.StatusOK, m
	})
}

func (f *Fake) editMessage(r *http.Request) (int, any) {
	return write(r, func(body form) (int, any) {
		i := f.find(r.PathValue("id"))
		if i < 0 || f.history[i].ChannelID != r.PathValue("channel") {
			return http.StatusNotFound, problem{Code: 10008, Message: "Unknown Message"}
		}
		f.history[i].Content = body.Content
		f.show(f.history[i], body)
		return http.StatusOK, f.history[i]
	})
}

// answerPress knows one answer: an update that takes the buttons away.
func (f *Fake) answerPress(r *http.Request) (int, any) {
	var answer struct {
		Type int
		Data form
	}
	if json.NewDecoder(r.Body).Decode(&answer) != nil || answer.Type != 7 || answer.Data.Components == nil {
		return invalidForm()
	}
	id, person, _ := strings.Cut(r.PathValue("token"), "-")
	f.record.RemoveButtons(id, person)
	return http.StatusNoContent, nil
}

func (f *Fake) show(m Message, body form) {
	buttons := map[string]string{}
	for _, row := range body.Components {
		for _, button := range row.Components {
			buttons[button.Label] = button.ID
		}
	}
	mayPing := body.AllowedMentions == nil || slices.Contains(body.AllowedMentions.Parse, "everyone")
	f.record.Add(fakechat.Sent{
		ID: m.ID, To: strings.TrimPrefix(m.ChannelID, directPrefix), Text: asRead(m.Content), File: body.file, Buttons: buttons,
		Pings:    mayPing && (strings.Contains(m.Content, "@everyone") || strings.Contains(m.Content, "@here")),
		Previews: body.Flags&suppressEmbeds == 0 && strings.Contains(m.Content, "://"),
	})
}

// styled has one group for each kind of markup: the text that a reader is left with.
var styled = regexp.MustCompile("(?s)```(?:\\w*\n)?(.*?)\n?```|`([^`]+)`|\\\\([[:punct:]])|\\*\\*(.+?)\\*\\*|~~(.+?)~~|\\*([^*\\s][^*]*)\\*|\\b_([^_]+)_\\b")

// asRead parses Discord's Markdown away.
func asRead(content string) string {
	return styled.ReplaceAllStringFunc(content, func(match string) string {
		groups := styled.FindStringSubmatch(match)
		return strings.Join(groups[1:4], "") + asRead(strings.Join(groups[4:], ""))
	})
}
