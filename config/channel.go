package config

import "triggerfish/messages"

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
