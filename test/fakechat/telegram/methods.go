package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"triggerfish/test/fakechat"
)

// params are those of all methods together.
type params struct {
	Chat      chatID      `json:"chat_id"`
	Thread    json.Number `json:"message_thread_id"`
	Message   json.Number `json:"message_id"`
	Text      string
	ParseMode string `json:"parse_mode"`
	Preview   struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
	Markup struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	} `json:"reply_markup"`
	Allowed                []string `json:"allowed_updates"`
	Offset, Limit, Timeout int
	FileID                 string `json:"file_id"`
	Commands               []struct{ Command, Description string }

	file *fakechat.File
}

// chatID comes as a number or a string. One that is no number names no chat.
type chatID string

func (id *chatID) UnmarshalJSON(data []byte) error {
	number, _ := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 64)
	*id = chatID(strconv.FormatInt(number, 10))
	return nil
}

// reply is the envelope of every answer.
type reply struct {
	OK          bool   `json:"ok"`
	Result      any    `json:"result,omitzero"`
	Code        int    `json:"error_code,omitzero"`
	Description string `json:"description,omitzero"`
	Parameters  object `json:"parameters,omitzero"`
}

func ok(result any) reply { return reply{OK: true, Result: result} }

func refuse(code int, why string) reply {
	return reply{Code: code, Description: strings.TrimSuffix(http.StatusText(code)+": "+why, ": ")}
}

func (f *Fake) serveMethod(w http.ResponseWriter, r *http.Request) {
	var answer reply
	p, err := paramsOf(r)
	switch {
	case r.PathValue("bot") != "bot"+Token || f.record.Revoked():
		answer = refuse(http.StatusUnauthorized, "")
	case err != nil:
		answer = refuse(http.StatusBadRequest, err.Error())
	default:
		answer = f.call(r.Context(), r.PathValue("method"), p)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(answer.Code, http.StatusOK))
	_ = json.NewEncoder(w).Encode(answer)
}

func paramsOf(r *http.Request) (p params, err error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		body, err := io.ReadAll(r.Body)
		if err != nil || len(body) == 0 {
			return p, err
		}
		return p, json.Unmarshal(body, &p)
	}
	file, header, err := r.FormFile("document")
	if err != nil {
		return p, err
	}
	defer file.Close()
	p.Chat, p.Thread = chatID(r.FormValue("chat_id")), json.Number(r.FormValue("message_thread_id"))
	p.file = &fakechat.File{Name: header.Filename}
	p.file.Data, err = io.ReadAll(file)
	return p, err
}

func (f *Fake) call(ctx context.Context, method string, p params) reply {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch method {
	case "getMe":
		return ok(me())
	case "getUpdates":
		return f.getUpdates(ctx, p)
	case "sendMessage", "sendDocument", "editMessageText":
		return f.send(p)
	case "answerCallbackQuery":
		return ok(true)
	case "editMessageReplyMarkup":
		f.record.RemoveButtons(string(p.Message), string(p.Chat))
		return ok(true)
	case "sendChatAction":
		f.record.Typed()
		return ok(true)
	case "setMyCommands":
		return f.setCommands(p)
	case "getFile":
		if _, found := f.files[p.FileID]; found {
			return ok(object{"file_id": p.FileID, "file_path": "files/" + p.FileID})
		}
		return refuse(http.StatusBadRequest, "invalid file_id")
	}
	return refuse(http.StatusNotFound, "")
}

// getUpdates lets go of the lock while it waits.
func (f *Fake) getUpdates(ctx context.Context, p params) reply {
	before := len(f.pending)
	f.pending = slices.DeleteFunc(f.pending, func(u update) bool { return u.ID < p.Offset })
	f.confirmed += before - len(f.pending)
	f.polls++
	f.wake()
	poll := f.polls
	ctx, cancel := context.WithTimeout(ctx, time.Duration(p.Timeout)*time.Second)
	defer cancel()
	for len(f.pending) == 0 && ctx.Err() == nil {
		changed := f.changed
		f.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		f.mu.Lock()
		if poll != f.polls {
			return refuse(http.StatusConflict, "terminated by other getUpdates request; make sure that only one bot instance is running")
		}
	}
	if len(p.Allowed) > 0 && !slices.Contains(p.Allowed, "callback_query") {
		f.pending = slices.DeleteFunc(f.pending, func(u update) bool { return u.Press != nil })
	}
	return ok(append([]update{}, f.pending[:min(len(f.pending), cmp.Or(p.Limit, batchLimit), batchLimit)]...))
}

func (f *Fake) send(p params) reply {
	switch f.record.NextFault() {
	case fakechat.Outage:
		return refuse(http.StatusBadGateway, "")
	case fakechat.Throttle:
		answer := refuse(http.StatusTooManyRequests, "retry after 1")
		answer.Parameters = object{"retry_after": fakechat.RetryAfter.Seconds()}
		return answer
	case fakechat.Blocked:
		return refuse(http.StatusForbidden, "bot was blocked by the user")
	}
	sent := fakechat.Sent{ID: string(p.Message), To: string(p.Chat), Text: p.Text, File: p.file, Previews: p.file == nil && !p.Preview.Disabled}
	if p.ParseMode == "HTML" {
		var err error
		if sent.Text, err = parseHTML(p.Text); err != nil {
			return refuse(http.StatusBadRequest, "can't parse entities: "+err.Error())
		}
	}
	sent.Text, sent.Buttons = strings.TrimSpace(sent.Text), map[string]string{}
	for _, button := range slices.Concat(p.Markup.Rows...) {
		if button.Data == "" || len(button.Data) > 64 {
			return refuse(http.StatusBadRequest, "BUTTON_DATA_INVALID")
		}
		sent.Buttons[button.Text] = button.Data
	}
	if why := f.objection(sent, p.Text); why != "" {
		return refuse(http.StatusBadRequest, why)
	}
	if sent.ID == "" {
		f.serial++
		sent.ID = strconv.Itoa(f.serial)
		f.threads[sent.ID] = string(p.Thread)
	}
	f.sources[sent.ID] = p.Text
	f.record.Add(sent)
	f.onSent(sent)
	return ok(messageOf(sent))
}

// objection says why Telegram would not take a message or an edit.
func (f *Fake) objection(sent fakechat.Sent, source string) string {
	old, found := f.find(sent.ID)
	switch {
	case sent.To == "" || sent.To == "0":
		return "chat not found"
	case sent.File != nil && len(sent.File.Data) == 0:
		return "file must be non-empty"
	case sent.File == nil && sent.Text == "":
		return "message text is empty"
	case len(utf16.Encode([]rune(sent.Text))) > textLimit:
		return "message is too long"
	case sent.ID != "" && old.To != sent.To:
		return "message to edit not found"
	case found && f.sources[sent.ID] == source:
		return "message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message"
	}
	return ""
}

func (f *Fake) setCommands(p params) reply {
	var names []string
	valid := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	for _, c := range p.Commands {
		if !valid.MatchString(c.Command) || c.Description == "" || len(c.Description) > 256 {
			return refuse(http.StatusBadRequest, "BOT_COMMAND_INVALID")
		}
		names = append(names, c.Command)
	}
	f.commands = names
	return ok(true)
}

func (f *Fake) serveFile(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	data, found := f.files[r.PathValue("id")]
	f.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data)
}
