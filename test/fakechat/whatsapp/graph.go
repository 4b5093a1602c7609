package whatsapp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"triggerfish/test/fakechat"
)

const maxText = 4096

var (
	styled     = regexp.MustCompile("(?s)```\n?(.*?)\n?```|`([^`\n]+)`|\\B\\*([^*\n]+)\\*\\B|\\b_([^_\n]+)_\\b|\\B~([^~\n]+)~\\B")
	uploadable = regexp.MustCompile(`^(text/plain|image/(jpeg|png|webp)|(audio|video)/.+|application/(pdf|msword|vnd\..+))$`)
)

func answer(w http.ResponseWriter, body Object) { _ = json.NewEncoder(w).Encode(body) }

func refuse(w http.ResponseWriter, status, code int) {
	w.WriteHeader(status)
	answer(w, Object{"error": Object{"message": fmt.Sprintf("(#%d)", code), "type": "OAuthException", "code": code}})
}

func (f *Fake) graph() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /"+numberID, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, Object{"id": numberID, "display_phone_number": "+1 555-555-0199"})
	})
	routes.HandleFunc("POST /"+numberID+"/messages", f.send)
	routes.HandleFunc("POST /"+numberID+"/media", f.upload)
	routes.HandleFunc("GET /{id}", func(w http.ResponseWriter, r *http.Request) {
		switch id := r.PathValue("id"); {
		case f.file(id) == nil:
			refuse(w, http.StatusBadRequest, 100)
		case r.URL.Query().Has("download"):
			_, _ = w.Write(f.file(id).Data)
		default:
			answer(w, Object{"id": id, "url": f.server.URL + "/" + id + "?download"})
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+accessToken || f.record.Revoked() {
			refuse(w, http.StatusUnauthorized, 190)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func (f *Fake) store(file *fakechat.File) string {
	id := fmt.Sprint(f.serial.Add(1))
	f.files.Store(id, file)
	return id
}

func (f *Fake) file(id string) *fakechat.File {
	stored, _ := f.files.Load(id)
	file, _ := stored.(*fakechat.File)
	return file
}

func (f *Fake) upload(w http.ResponseWriter, r *http.Request) {
	part, header, err := r.FormFile("file")
	if err != nil || r.FormValue("messaging_product") != "whatsapp" || !uploadable.MatchString(header.Header.Get("Content-Type")) {
		refuse(w, http.StatusBadRequest, 100)
		return
	}
	data, _ := io.ReadAll(part)
	answer(w, Object{"id": f.store(&fakechat.File{Name: header.Filename, Data: data})})
}

func (f *Fake) send(w http.ResponseWriter, r *http.Request) {
	var m struct {
		Product          string `json:"messaging_product"`
		To, Type, Status string
		Text             struct {
			Body    string
			Preview bool `json:"preview_url"`
		}
		Image, Document struct{ ID string }
		MessageID       string                `json:"message_id"`
		Typing          struct{ Type string } `json:"typing_indicator"`
	}
	valid := json.NewDecoder(r.Body).Decode(&m) == nil && m.Product == "whatsapp"
	if valid && m.Status == "read" && strings.HasPrefix(m.MessageID, "wamid.") && m.Typing.Type == "text" {
		f.record.Typed()
		answer(w, Object{"success": true})
		return
	}
	file, length := f.file(cmp.Or(m.Image.ID, m.Document.ID)), utf8.RuneCountInString(m.Text.Body)
	if !valid || m.To == "" || length > maxText || m.Type == "text" && length == 0 || m.Type != "text" && file == nil {
		refuse(w, http.StatusBadRequest, 100)
		return
	}
	switch f.record.NextFault() {
	case fakechat.Outage:
		refuse(w, http.StatusServiceUnavailable, 2)
	case fakechat.Throttle:
		refuse(w, http.StatusBadRequest, 130429)
	case fakechat.Blocked:
		refuse(w, http.StatusBadRequest, 131026)
	case fakechat.NoFault:
		text := strings.ReplaceAll(styled.ReplaceAllString(m.Text.Body, "$1$2$3$4$5"), "\u200b", "")
		sent := fakechat.Sent{ID: f.newID(), To: strings.TrimPrefix(m.To, "+"), Text: text, File: file, Previews: m.Text.Preview}
		f.record.Add(sent)
		answer(w, Object{"messaging_product": "whatsapp", "messages": []Object{{"id": sent.ID}}})
	}
}
