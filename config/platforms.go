package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"triggerfish/messages"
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

// Facts are all that the code outside a platform's adapter knows of it.
type Facts struct {
	Name  Platform
	Level messages.Level // of a channel that states none

	ChatApp   bool // it has groups, and pairs strangers by default
	Anonymous bool // it has no owner, and answers strangers by default
	Forgeable bool // a message may claim a sender that it does not prove
	NoFiles   bool // it can send none

	Guide Guide

	ownerKey string // if not ownerId
	ids      idForm
	noAPI    bool
	link     func(k channelKeys) Link
}

// Guide is what `tfctl config add-channel` says and asks.
type Guide struct {
	Instructions string
	Questions    []Question
	// OwnerQuestion is empty where the owner is found by pairing, or there is none.
	OwnerQuestion string
	Next          string
}

// Question asks for the value of a channel's key.
type Question struct {
	Key, Text string
	Like      string // an earlier key, whose answer is the default
}

// platforms are in the order in which to offer them.
var platforms = []Facts{{
	Name: Telegram, Level: messages.Internal, ChatApp: true, ids: numericIDs,
	link: func(k channelKeys) Link { return Link{Token: k.need("botToken", k.BotToken)} },
	Guide: Guide{
		Instructions: "In Telegram, send /newbot to @BotFather. It answers with the bot's token.",
		Questions:    []Question{{Key: "botToken", Text: "Bot token"}},
	},
}, {
	Name: Discord, Level: messages.Public, ChatApp: true, ids: numericIDs,
	link: func(k channelKeys) Link { return Link{Token: k.need("botToken", k.BotToken)} },
	Guide: Guide{
		Instructions: "At https://discord.com/developers/applications make an application. Under Bot, turn on the Message Content\n" +
			"Intent and reset the token. Under OAuth2, make a URL with the scope bot, and open it to invite the bot to a server.",
		Questions: []Question{{Key: "botToken", Text: "Bot token"}},
	},
}, {
	Name: Slack, Level: messages.Public, ChatApp: true, ids: wordIDs,
	link: func(k channelKeys) Link {
		k.warnIfSet(k.at.with("signingSecret"), "Socket Mode takes no signed requests")
		return Link{Token: k.need("botToken", k.BotToken), AppToken: k.need("appToken", k.AppToken)}
	},
	Guide: Guide{
		Instructions: "At https://api.slack.com/apps make an app with the scopes and events of docs/channels/slack.md. Turn on\n" +
			"Socket Mode, which makes the app-level token. Install the app to your workspace, which makes the bot token.",
		Questions: []Question{{Key: "botToken", Text: "Bot token (xoxb-...)"}, {Key: "appToken", Text: "App-level token (xapp-...)"}},
	},
}, {
	Name: WhatsApp, Level: messages.Public, ownerKey: "ownerPhone", ids: phoneNumbers,
	link: func(k channelKeys) Link {
		return Link{
			Token: k.need("accessToken", k.AccessToken), PhoneNumberID: k.need("phoneNumberId", k.PhoneNumberID),
			VerifyToken: k.need("verifyToken", k.VerifyToken), AppSecret: k.need("appSecret", k.AppSecret),
			Listen: listenerFile{Host: k.Host}.resolve(k.reader, k.at, k.number(k.at.with("webhookPort"), k.WebhookPort, 8443, 0, 65535)),
		}
	},
	Guide: Guide{
		Instructions: "At https://developers.facebook.com/apps make an app with WhatsApp. API Setup has the phone number ID and an\n" +
			"access token (a system user's lasts); App settings > Basic has the app secret.",
		Questions: []Question{
			{Key: "accessToken", Text: "Access token"}, {Key: "phoneNumberId", Text: "Phone number ID"},
			{Key: "appSecret", Text: "App secret"}, {Key: "verifyToken", Text: "Verify token (make one up)"},
		},
		OwnerQuestion: "Your own phone number, with its country code",
		Next:          "Give Meta an HTTPS address that leads to /webhook on this channel's port, with the verify token, and subscribe to messages.",
	},
}, {
	Name: Email, Level: messages.Confidential, Forgeable: true, ownerKey: "ownerEmail", ids: mailAddresses, noAPI: true,
	link: func(k channelKeys) Link {
		return Link{
			IMAP: MailServer{
				Host: k.need("imapHost", k.IMAPHost), Port: k.number(k.at.with("imapPort"), k.IMAPPort, 993, 1, 65535),
				User: k.need("imapUser", k.IMAPUser), Password: k.need("imapPassword", k.IMAPPassword),
			},
			SMTP: MailServer{
				Host: k.need("smtpHost", k.SMTPHost), Port: k.number(k.at.with("smtpPort"), k.SMTPPort, 587, 1, 65535),
				User: cmp.Or(k.SMTPUser, k.IMAPUser), Password: cmp.Or(k.SMTPPassword, k.IMAPPassword),
			},
			FromAddress: k.need("fromAddress", k.FromAddress), AuthServID: k.AuthServID,
		}
	},
	Guide: Guide{
		Instructions: "Give the agent a mailbox of its own. Most providers want an app password, made in the account's security settings.",
		Questions: []Question{
			{Key: "fromAddress", Text: "The agent's address"}, {Key: "imapHost", Text: "IMAP server"}, {Key: "smtpHost", Text: "SMTP server"},
			{Key: "imapUser", Text: "User name", Like: "fromAddress"}, {Key: "imapPassword", Text: "Password"},
		},
		OwnerQuestion: "Your own address",
	},
}, {
	Name: WebChat, Level: messages.Public, Anonymous: true, NoFiles: true, noAPI: true,
	link: func(k channelKeys) Link {
		link := Link{Listen: listenerFile{Host: k.Host, Port: k.Port}.resolve(k.reader, k.at, 8765)}
		for i, origin := range k.AllowedOrigins {
			link.AllowedOrigins = append(link.AllowedOrigins, k.origin(k.at.with("allowedOrigins", strconv.Itoa(i)), origin))
		}
		return link
	},
	Guide: Guide{
		Instructions: "WebChat serves a chat page. Every visitor is a stranger, and is shown only what is PUBLIC.",
		Next:         "To embed it in a site, list the site under the channel's allowedOrigins.",
	},
}}

// unbuiltPlatforms are those that only the TypeScript Triggerfish has.
var unbuiltPlatforms = []string{"signal", "imessage", "googlechat", "google_chat", "google-chat", "teams", "matrix"}

// Platforms lists them all.
func Platforms() (names []Platform) {
	for i := range platforms {
		names = append(names, platforms[i].Name)
	}
	return names
}

// Facts gives a platform's row. The terminal, which has no platform, takes no files.
func (p Platform) Facts() Facts {
	if i := slices.IndexFunc(platforms, func(row Facts) bool { return row.Name == p }); i >= 0 {
		return platforms[i]
	}
	return Facts{NoFiles: true}
}

// UnmarshalText accepts the platforms in any letter case.
func (p *Platform) UnmarshalText(text []byte) (err error) {
	*p, err = oneOf(text, Platforms()...)
	return err
}

// OwnerKey is the key under a channel that names its owner.
func (p Platform) OwnerKey() string { return cmp.Or(p.Facts().ownerKey, "ownerId") }

// NormalID spells the id of a person or group as adapters do.
func (p Platform) NormalID(id string) string {
	if normal := p.Facts().ids.normal; normal != nil {
		id = normal(id)
	}
	return strings.TrimSpace(id)
}
