package slack

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"triggerfish/test/fakechat"
)

const maxPost, maxEdit = 40_000, 4_000

func refuse(code string) Object { return Object{"ok": false, "error": code} }

func (f *Fake) serveAPI(w http.ResponseWriter, r *http.Request) {
	method, want := r.PathValue("method"), botToken
	if method == "apps.connections.open" {
		want = appToken
	}
	var answer Object
	if cmp.Or(r.PostFormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) != want || f.record.Revoked() {
		answer = refuse("invalid_auth")
	} else if method == "chat.postMessage" || method == "files.completeUploadExternal" {
		switch f.record.NextFault() {
		case fakechat.Outage:
			http.Error(w, "<html>Server Error</html>", http.StatusServiceUnavailable)
			return
		case fakechat.Throttle:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			answer = refuse("ratelimited")
		case fakechat.Blocked:
			answer = refuse("channel_not_found")
		}
	}
	if answer == nil {
		answer = f.call(method, r)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *Fake) call(method string, r *http.Request) Object {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch method {
	case "auth.test":
		return Object{"ok": true, "user": "triggerfish", "user_id": BotUser, "bot_id": "B0BOT"}
	case "apps.connections.open":
		return Object{"ok": true, "url": "ws://" + r.Host + "/link?ticket=fake"}
	case "conversations.open":
		return Object{"ok": true, "channel": Object{"id": "D" + r.FormValue("users")}}
	case "chat.postMessage":
		return f.post(f.timestamp(), r)
	case "chat.update", "chat.delete":
		id, to := r.FormValue("ts"), recipient(r.FormValue("channel"))
		switch {
		case !slices.ContainsFunc(f.record.Sent(), func(s fakechat.Sent) bool { return s.ID == id && s.To == to }):
			return refuse("message_not_found")
		case method == "chat.delete":
			f.record.Remove(id)
			return Object{"ok": true, "ts": id}
		case len(r.FormValue("text")) > maxEdit:
			return refuse("msg_too_long")
		}
		return f.post(id, r)
	case "files.getUploadURLExternal":
		id := "F" + f.timestamp()
		f.files[id] = &fakechat.File{Name: r.FormValue("filename")}
		return Object{"ok": true, "file_id": id, "upload_url": f.server.URL + "/api/upload/" + id}
	case "files.completeUploadExternal":
		var files [1]struct {
			ID string `json:"id"`
		}
		if json.Unmarshal([]byte(r.FormValue("files")), &files) != nil || f.files[files[0].ID] == nil {
			return refuse("file_not_found")
		}
		f.record.Add(fakechat.Sent{ID: f.timestamp(), To: recipient(r.FormValue("channel_id")), File: f.files[files[0].ID]})
		return Object{"ok": true, "files": files}
	}
	return refuse("unknown_method")
}

func recipient(channel string) string { return strings.TrimPrefix(channel, "D") }

var (
	styled = regexp.MustCompile("(?s)```\n?(.*?)\n?```|`([^`\n]+)`|\\B\\*([^*\n]+)\\*\\B|\\b_([^_\n]+)_\\b|\\B~([^~\n]+)~\\B")
	linked = regexp.MustCompile(`<(?:[^<>|]*\|)?([^<>]*)>`)
	pings  = regexp.MustCompile(`<[!@]`)
)

// post truncates a long text, as Slack does.
func (f *Fake) post(id string, r *http.Request) Object {
	raw := []rune(r.FormValue("text"))
	if len(raw) == 0 {
		return refuse("no_text")
	}
	text := string(raw[:min(len(raw), maxPost)])
	linksNames := r.FormValue("link_names") != "" || r.FormValue("parse") == "full"
	sent := fakechat.Sent{
		ID: id, To: recipient(r.FormValue("channel")), Buttons: buttonsIn(r.FormValue("attachments")),
		Pings:    pings.MatchString(text) || linksNames && strings.Contains(text, "@"),
		Previews: strings.Contains(text, "://") && (r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false"),
	}
	if r.FormValue("mrkdwn") != "false" {
		text = styled.ReplaceAllString(text, "$1$2$3$4$5")
	}
	sent.Text = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&", "\u200b", "").Replace(linked.ReplaceAllString(text, "$1"))
	f.record.Add(sent)
	return Object{"ok": true, "channel": r.FormValue("channel"), "ts": id}
}

func buttonsIn(attachments string) map[string]string {
	var first [1]struct {
		Blocks [1]struct {
			Elements []struct {
				Text  struct{ Text string }
				Value string
			}
		}
	}
	_ = json.Unmarshal([]byte(attachments), &first) // most messages have none
	buttons := map[string]string{}
	for _, button := range first[0].Blocks[0].Elements {
		buttons[button.Text.Text] = button.Value
	}
	return buttons
}

func (f *Fake) download(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	file := f.files[r.PathValue("id")]
	f.mu.Unlock()
	if file == nil || r.Header.Get("Authorization") != "Bearer "+botToken {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	_, _ = w.Write(file.Data)
}

func (f *Fake) upload(w http.ResponseWriter, r *http.Request) {
	part, _, err := r.FormFile("file")
	f.mu.Lock()
	defer f.mu.Unlock()
	if file := f.files[r.PathValue("id")]; file != nil && err == nil {
		file.Data, _ = io.ReadAll(part)
	} else {
		w.WriteHeader(http.StatusBadRequest)
	}
}
