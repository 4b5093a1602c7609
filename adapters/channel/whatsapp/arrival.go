package whatsapp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"triggerfish/config"
	"triggerfish/messages"
)

type notification struct {
	Entry []struct {
		Changes []struct {
			Field string
			Value change
		}
	}
}

type change struct {
	Metadata struct {
		PhoneNumberID string `json:"phone_number_id"`
	}
	Contacts []struct {
		ID      string `json:"wa_id"`
		Profile struct{ Name string }
	}
	Messages []incoming
	Statuses []status
}

type status struct {
	ID, Status string
	Recipient  string `json:"recipient_id"`
	Errors     []graphError
}

type incoming struct {
	ID, From, Type  string
	Group           string `json:"group_id"`
	Text            text
	Image, Document media
	Location        struct {
		Latitude, Longitude float64
		Name, Address       string
	}
	Context struct {
		ID        string
		Forwarded bool
		Often     bool `json:"frequently_forwarded"`
	}
}

// take hands over what a notification holds for our number. An app's webhook
// also hears of its other numbers.
func (n *Number) take(ctx context.Context, port messages.Port, posted notification) error {
	var arrivals []messages.Arrival
	for _, entry := range posted.Entry {
		for _, c := range entry.Changes {
			if c.Field != "messages" || c.Value.Metadata.PhoneNumberID != n.link.PhoneNumberID {
				continue
			}
			if err := bounce(ctx, port, c.Value.Statuses); err != nil {
				return err
			}
			for _, m := range c.Value.Messages {
				if m.From != "" && m.Group == "" && m.Type != "reaction" && m.Type != "system" && m.Type != "request_welcome" {
					arrivals = append(arrivals, n.arrival(m, c.Value.nameOf(m.From)))
				}
			}
		}
	}
	return port.Take(ctx, arrivals...)
}

// bounce reports the messages that Meta accepted and then could not deliver.
func bounce(ctx context.Context, port messages.Port, statuses []status) error {
	for _, s := range statuses {
		if s.Status != "failed" {
			continue
		}
		failure := &messages.ChannelError{Cause: "WhatsApp gave no reason"}
		if len(s.Errors) > 0 {
			failure = s.Errors[0].explain()
		}
		if err := port.Bounced(ctx, s.Recipient, s.ID, failure); err != nil {
			return err
		}
	}
	return nil
}

func (c change) nameOf(person string) string {
	for _, contact := range c.Contacts {
		if contact.ID == person {
			return contact.Profile.Name
		}
	}
	return ""
}

func (n *Number) arrival(m incoming, name string) messages.Arrival {
	person := config.WhatsApp.NormalID(m.From)
	arrival := messages.Arrival{ID: m.ID, Route: m.ID, Chat: person, Sender: person, SenderName: name, InReplyTo: m.Context.ID}
	switch m.Type {
	case "text":
		arrival.Text = m.Text.Body
	case "image", "document":
		file := cmp.Or(m.Image, m.Document)
		arrival.Text, arrival.Attachments = file.Caption, []messages.Attachment{n.attachment(file.ID, cmp.Or(file.Filename, m.Type))}
	case "location": // a place's name is somebody else's words
		arrival.Text = fmt.Sprintf("Location: %g, %g", m.Location.Latitude, m.Location.Longitude)
		arrival.Quoted = strings.TrimSpace(m.Location.Name + "\n" + m.Location.Address)
	case "audio":
		arrival.Unreadable = "a voice note"
	case "video", "sticker":
		arrival.Unreadable = "a " + m.Type
	default:
		arrival.Unreadable = "this kind of message"
	}
	if m.Context.Forwarded || m.Context.Often {
		arrival.Text, arrival.Quoted = "", strings.TrimSpace(arrival.Text+"\n"+arrival.Quoted)
	}
	return arrival
}
