package main

import "triggerfish/config"

// guide is what add-channel says and asks for one platform.
type guide struct {
	instructions string
	questions    []question
	// ownerQuestion is empty where the owner is found by pairing, or there is none.
	ownerQuestion string
	next          string
}

type question struct {
	key, text string
	like      string // an earlier key, whose answer is the default
}

func guideFor(platform config.Platform) guide {
	switch platform {
	case config.Telegram:
		return guide{
			instructions: "In Telegram, send /newbot to @BotFather. It answers with the bot's token.",
			questions:    []question{{key: "botToken", text: "Bot token"}},
		}
	case config.Discord:
		return guide{
			instructions: "At https://discord.com/developers/applications make an application. Under Bot, turn on the Message Content\n" +
				"Intent and reset the token. Under OAuth2, make a URL with the scope bot, and open it to invite the bot to a server.",
			questions: []question{{key: "botToken", text: "Bot token"}},
		}
	case config.Slack:
		return guide{
			instructions: "At https://api.slack.com/apps make an app with the scopes and events of docs/channels/slack.md. Turn on\n" +
				"Socket Mode, which makes the app-level token. Install the app to your workspace, which makes the bot token.",
			questions: []question{{key: "botToken", text: "Bot token (xoxb-...)"}, {key: "appToken", text: "App-level token (xapp-...)"}},
		}
	case config.WhatsApp:
		return guide{
			instructions: "At https://developers.facebook.com/apps make an app with WhatsApp. API Setup has the phone number ID and an\n" +
				"access token (a system user's lasts); App settings > Basic has the app secret.",
			questions: []question{
				{key: "accessToken", text: "Access token"}, {key: "phoneNumberId", text: "Phone number ID"},
				{key: "appSecret", text: "App secret"}, {key: "verifyToken", text: "Verify token (make one up)"},
			},
			ownerQuestion: "Your own phone number, with its country code",
			next:          "Give Meta an HTTPS address that leads to /webhook on this channel's port, with the verify token, and subscribe to messages.",
		}
	case config.Email:
		return guide{
			instructions: "Give the agent a mailbox of its own. Most providers want an app password, made in the account's security settings.",
			questions: []question{
				{key: "fromAddress", text: "The agent's address"}, {key: "imapHost", text: "IMAP server"}, {key: "smtpHost", text: "SMTP server"},
				{key: "imapUser", text: "User name", like: "fromAddress"}, {key: "imapPassword", text: "Password"},
			},
			ownerQuestion: "Your own address",
		}
	}
	return guide{
		instructions: "WebChat serves a chat page. Every visitor is a stranger, and is shown only what is PUBLIC.",
		next:         "To embed it in a site, list the site under the channel's allowedOrigins.",
	}
}
