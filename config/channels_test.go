package config

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"triggerfish/messages"
)

const everyChannel = minimal + `channels:
  telegram: {botToken: t1, ownerId: 42, user_classifications: {7: internal}, groups: {-100: {mode: Always}, -101: }}
  discord: {botToken: t2, ownerId: 0, pairing: false, endpoint: "http://localhost:1/api/"}
  work: {type: Slack, botToken: t3, appToken: t4, signingSecret: t5}
  whatsapp:
    {accessToken: t6, phoneNumberId: 9, verifyToken: t7, appSecret: t8, ownerPhone: "+1 555 0100",
     user_classifications: {"+1 555 0101": PUBLIC}}
  email:
    imapHost: i.example
    imapUser: bot
    imapPassword: t9
    smtpHost: s.example
    fromAddress: bot@example.com
    ownerEmail: Me@Example.com
  webchat:
agents:
  list:
    - {id: work, model: openai/gpt-4o, channels: [work], tools: {profile: coding, allow: [message], deny: ["run_*"]}}
`

func TestChannelsAndAgentsArrive(t *testing.T) {
	c := mustParse(t, everyChannel)
	ch, work := c.Channels, c.Agents.ByID["work"]
	for _, pair := range [][2]any{
		{ch["telegram"], Channel{
			Name: "telegram", Level: messages.Internal, Agent: "main", Link: Link{Platform: Telegram, Token: "t1"}, Owner: "42",
			People: map[string]messages.Level{"7": messages.Internal}, Groups: map[string]Group{"-100": {Mode: Always}, "-101": {Mode: MentionedOnly}},
			GroupMode: MentionedOnly, Pairs: true, PairingLevel: messages.Public,
		}},
		{[]any{ch["discord"].Owner, ch["discord"].Pairs, ch["discord"].Link.Endpoint}, []any{"", false, "http://localhost:1/api"}},
		{[]any{ch["work"].Agent, ch["work"].Link.Platform, ch["work"].Level}, []any{"work", Slack, messages.Public}},
		{[]any{ch["whatsapp"].Owner, ch["whatsapp"].People["15550101"], ch["whatsapp"].Pairs}, []any{"15550100", messages.Public, false}},
		{[]Listener{ch["whatsapp"].Link.Listen, ch["webchat"].Link.Listen}, []Listener{{"127.0.0.1", 8443}, {"127.0.0.1", 8765}}},
		{[]any{ch["email"].Owner, ch["email"].Link.SMTP}, []any{"me@example.com", MailServer{"s.example", 587, "bot", "t9"}}},
		{[]any{ch["webchat"].AnswersStrangers, ch["cli"].Agent}, []any{true, ""}},
		{strings.Join(c.Secrets, " "), "sk-oai-2 t1 t2 t3 t4 t5 t6 t7 t8 t9"},
		{len(c.Warnings), 1},
		{work.Model.String(), "openai/gpt-4o"},
		{slices.DeleteFunc([]string{"read_file", "message", "run_command", "cron"}, work.Tools.Has), []string{"run_command", "cron"}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
}

func TestChannelAndAgentFaults(t *testing.T) {
	const pinned = "  classification_models: {CONFIDENTIAL: local/small}\nagents: {list: [{id: a, model: openai"
	for text, want := range map[string]string{
		"channels: {slack: {botToken: a}}":                       "channels.slack.appToken: is missing",
		"channels: {telegram: {botToken: a, appToken: b}}":       "appToken is a key of slack",
		"channels: {telegram: {botToken: a, ownerId: '@me'}}":    "a name will not do",
		"channels: {webchat: {ownerId: 1}}":                      "not of webchat",
		"channels: {cli: {pairing: true}}":                       "takes only classification",
		"channels: {telegarm: {botToken: a}}":                    "is not a platform",
		"channels: {a/b: {type: webchat}}":                       "cannot name a channel",
		"channels: {webchat: , other: {type: webchat}}":          "port 8765 is also that of channels.other",
		"channels: {webchat: {port: 18789}}":                     "also that of the gateway",
		"channels: {webchat: {allowedOrigins: [example.com]}}":   "not a plain URL",
		"agents: {default: work}":                                "not in agents.list",
		"agents: {list: [{id: ../a}]}":                           "cannot be an agent's id",
		"agents: {list: [{id: a}, {id: a}]}":                     "an earlier agent",
		"agents: {list: [{id: a, channels: [slack]}]}":           "there is no channel",
		"agents: {list: [{id: a, tools: {deny: [run_comand]}}]}": `did you mean "run_command"`,
		"agents: {list: [{id: a, allow_untrusted: [web_fech]}]}": `did you mean "web_fetch"`,
		pinned + "}]}": "RESTRICTED would go to openai/gpt-4o",
		"channels: {webchat: }\nagents: {list: [{id: a, channels: webchat}, {id: b, channels: webchat}]}": "already belongs to the agent a",
	} {
		if _, err := Parse("/data", []byte(minimal+text), keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	mustParse(t, minimal+pinned+", classification_ceiling: CONFIDENTIAL}]}")
}

func TestPeopleAreListedAndForgotten(t *testing.T) {
	dir := Dir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(dir.File(), []byte(everyChannel), 0o600))
	knows := func(channel, id string) bool {
		c, err := Load(dir, keys)
		must(err)
		return c.Channels[channel].People[id] != 0 || c.Channels[channel].Owner == id
	}
	for channel, id := range map[string]string{"telegram": "5000000002", "discord": "1234567890123456789", "email": "a.b@c.example"} {
		must(Edit(dir, Change{Path: []string{"channels", channel, "user_classifications", id}, Value: "INTERNAL"}))
		if !knows(channel, id) {
			t.Errorf("%s was not listed on %s", id, channel)
		}
	}
	for _, known := range [][2]string{{"telegram", "7"}, {"telegram", "42"}, {"whatsapp", "15550101"}, {"email", "a.b@c.example"}, {"email", "me@example.com"}} {
		if must(Forget(dir, known[0], known[1])); knows(known[0], known[1]) {
			t.Errorf("%v is still known", known)
		}
	}
}
