package email

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"golang.org/x/net/html"

	"triggerfish/test/fakechat"
)

type smtpSession struct {
	f        *Fake
	loggedIn bool
	to       string
}

func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*smtpSession) Reset()                   {}
func (*smtpSession) Logout() error            { return nil }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, given string) error {
		if s.loggedIn = user == Address && given == password && !s.f.record.Revoked(); !s.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *smtpSession) Mail(string, *smtp.MailOptions) error {
	if !s.loggedIn {
		return &smtp.SMTPError{Code: 530, EnhancedCode: smtp.EnhancedCode{5, 7, 0}, Message: "Authentication required"}
	}
	return nil
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = to
	switch s.f.record.NextFault() {
	case fakechat.Outage:
		return &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "Local error in processing"}
	case fakechat.Throttle:
		return &smtp.SMTPError{Code: 450, EnhancedCode: smtp.EnhancedCode{4, 7, 1}, Message: "Too much mail"}
	case fakechat.Blocked:
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No such user"}
	}
	return nil
}

func (s *smtpSession) Data(data io.Reader) error {
	raw, err := io.ReadAll(data)
	if err != nil {
		return err
	}
	letter, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		return err
	}
	sent := fakechat.Sent{To: s.to}
	if sent.ID, err = letter.Header.MessageID(); err != nil {
		return err
	}
	for {
		part, err := letter.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := show(part, &sent); err != nil {
			return err
		}
	}
	s.f.mu.Lock()
	defer s.f.mu.Unlock()
	s.f.letters = append(s.f.letters, string(raw))
	s.f.record.Add(sent)
	return nil
}

// show reads a part as a mail program does, for which the last alternative wins.
func show(part *mail.Part, sent *fakechat.Sent) error {
	body, err := io.ReadAll(part.Body)
	if err != nil {
		return err
	}
	if header, ok := part.Header.(*mail.AttachmentHeader); ok {
		name, err := header.Filename()
		sent.File = &fakechat.File{Name: name, Data: body}
		return err
	}
	sent.Text = strings.ReplaceAll(string(body), "\r\n", "\n")
	if !strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
		return nil
	}
	page, err := html.Parse(strings.NewReader(sent.Text))
	if err != nil {
		return err
	}
	var text strings.Builder
	for node := range page.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
		for _, attribute := range node.Attr {
			sent.Previews = sent.Previews || attribute.Key == "src"
		}
	}
	sent.Text = strings.TrimSpace(text.String())
	return nil
}
