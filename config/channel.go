package config

import (
	"strings"

	"triggerfish/messages"
)

// Channel is one connection to a platform, and who may use it.
type Channel struct {
	Name  string
	Level messages.Level
	Agent string // who answers here
	Link  Link

	Owner  string                    // "" is nobody
	People map[string]messages.Level // listed and paired, by id
	Groups map[string]Group
	// GroupMode is the mode of a group that is not listed.
	GroupMode GroupMode
	// AnswersStrangers gives an unlisted person a PUBLIC conversation.
	AnswersStrangers bool
	// Pairs gives a stranger who is not answered a pairing code.
	Pairs        bool
	PairingLevel messages.Level
}

// Group is a listed group.
type Group struct {
	Mode  GroupMode
	Level messages.Level // zero where not stated
}

// GroupMode says which messages of a group are read.
type GroupMode string

// The group modes.
const (
	Always        GroupMode = "always"
	MentionedOnly GroupMode = "mentioned-only"
	OwnerOnly     GroupMode = "owner-only"
)

// Platform is a kind of channel.
type Platform string

// The platforms.
const (
	Telegram Platform = "telegram"
	Discord  Platform = "discord"
	Slack    Platform = "slack"
	WhatsApp Platform = "whatsapp"
	Email    Platform = "email"
	WebChat  Platform = "webchat"
)

// Link is all that an adapter needs to connect. A channel reconnects on a
// reload only if this has changed.
type Link struct {
	Platform Platform // empty for the terminal
	Endpoint string   // the API root with no slash at the end; empty for the platform's own
	Token    string   // botToken, or WhatsApp's accessToken
	AppToken string   // Slack

	Listen                                Listener // WhatsApp and WebChat
	PhoneNumberID, VerifyToken, AppSecret string   // WhatsApp
	AllowedOrigins                        []string // WebChat

	IMAP, SMTP  MailServer
	FromAddress string
	// AuthServID is the name under which our own mail server writes its
	// Authentication-Results (the key authServId). It may be empty.
	AuthServID string
}

// MailServer is an account on an IMAP or SMTP server.
type MailServer struct {
	Host           string
	Port           int
	User, Password string
}

// NormalID spells the id of a person or group as adapters do: a phone number
// as its digits, a mail address in lower case.
func (p Platform) NormalID(id string) string {
	id = strings.TrimSpace(id)
	switch p {
	case WhatsApp:
		return strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, id)
	case Email:
		return strings.ToLower(id)
	}
	return id
}

// OwnerKey is the key under a channel that names its owner.
func (p Platform) OwnerKey() string {
	switch p {
	case WhatsApp:
		return "ownerPhone"
	case Email:
		return "ownerEmail"
	}
	return "ownerId"
}
