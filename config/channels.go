package config

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"triggerfish/messages"
)

// UnmarshalText accepts the three modes in any letter case.
func (m *GroupMode) UnmarshalText(text []byte) (err error) {
	*m, err = oneOf(text, Always, MentionedOnly, OwnerOnly)
	return err
}

type channelsFile map[string]channelFile

// channelFile has the keys of all platforms. One tagged `on` is for those alone.
type channelFile struct {
	Platform     Platform                  `koanf:"type"`
	Level        messages.Level            `koanf:"classification"`
	People       map[string]messages.Level `koanf:"user_classifications"`
	Strangers    *bool                     `koanf:"respond_to_unclassified"`
	Pairs        *bool                     `koanf:"pairing"`
	PairingLevel messages.Level            `koanf:"pairing_classification"`
	GroupMode    GroupMode                 `koanf:"defaultGroupMode"`
	Groups       map[string]groupFile      `koanf:"groups"`
	Endpoint     string                    `koanf:"endpoint"`

	OwnerID       string `koanf:"ownerId" on:"telegram discord slack"`
	BotToken      string `koanf:"botToken" on:"telegram discord slack"`
	AppToken      string `koanf:"appToken" on:"slack"`
	SigningSecret string `koanf:"signingSecret" on:"slack"`

	OwnerPhone    string `koanf:"ownerPhone" on:"whatsapp"`
	AccessToken   string `koanf:"accessToken" on:"whatsapp"`
	PhoneNumberID string `koanf:"phoneNumberId" on:"whatsapp"`
	VerifyToken   string `koanf:"verifyToken" on:"whatsapp"`
	AppSecret     string `koanf:"appSecret" on:"whatsapp"`
	WebhookPort   *int   `koanf:"webhookPort" on:"whatsapp"`

	Host           string   `koanf:"host" on:"whatsapp webchat"`
	Port           *int     `koanf:"port" on:"webchat"`
	AllowedOrigins []string `koanf:"allowedOrigins" on:"webchat"`

	OwnerEmail   string `koanf:"ownerEmail" on:"email"`
	IMAPHost     string `koanf:"imapHost" on:"email"`
	IMAPPort     *int   `koanf:"imapPort" on:"email"`
	IMAPUser     string `koanf:"imapUser" on:"email"`
	IMAPPassword string `koanf:"imapPassword" on:"email"`
	SMTPHost     string `koanf:"smtpHost" on:"email"`
	SMTPPort     *int   `koanf:"smtpPort" on:"email"`
	SMTPUser     string `koanf:"smtpUser" on:"email"`
	SMTPPassword string `koanf:"smtpPassword" on:"email"`
	FromAddress  string `koanf:"fromAddress" on:"email"`
	AuthServID   string `koanf:"authServId" on:"email"`
}

type groupFile struct {
	Mode  GroupMode      `koanf:"mode"`
	Level messages.Level `koanf:"classification"`
}

// IsName reports whether a word can name a channel or an agent. Names become
// folders and parts of keys, so they are kept plain.
func IsName(name string) bool { return regexp.MustCompile(`^[a-z0-9_-]{1,64}$`).MatchString(name) }

// NameRule says what IsName accepts.
const NameRule = "use up to 64 of a-z, 0-9, _ and -"

// skipUnbuiltChannel passes over a channel of a platform that is not built,
// whatever its keys, and tells the owner.
func (r *reader) skipUnbuiltChannel(e entry, at keyPath) bool {
	kind := e.key.Value
	if stated := child(e.value, at, "type"); stated != nil {
		kind = stated.Value
	}
	skip := slices.Contains(unbuiltPlatforms, strings.ToLower(kind))
	if skip && !isEmpty(e.value) {
		r.warn(at, notOurs)
	}
	return skip
}

func (f channelsFile) resolve(r *reader, at keyPath, c *Config) map[string]Channel {
	terminal := Channel{Name: messages.Terminal, Level: cmp.Or(f[messages.Terminal].Level, messages.Restricted)}
	channels := map[string]Channel{terminal.Name: terminal}
	ports := map[int]string{c.Gateway.Port: "the gateway"}
	if c.Tidepool.Enabled {
		ports[c.Tidepool.Port] = "Tidepool"
	}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		at, platform := at.with(name), cmp.Or(f[name].Platform, Platform(name))
		switch {
		case name == messages.Terminal:
			r.refuseForeignKeys(at, "")
		case !IsName(name) && IsName(strings.ToLower(name)):
			r.fail(at, "a channel's name is in lower case; did you mean %q?", strings.ToLower(name))
		case !IsName(name):
			r.fail(at, "cannot name a channel: %s", NameRule)
		case !slices.Contains(Platforms(), platform):
			r.fail(at.with("type"), "is missing, and %q is not a platform: name the channel after one of %v, or give that as its type", name, Platforms())
		default:
			channels[name] = f[name].resolve(r, at, name, platform)
			port := channels[name].Link.Listen.Port
			if other, taken := ports[port]; taken && port != 0 {
				r.fail(at, "port %d is also that of %s: give each its own", port, other)
			}
			ports[port] = at.String()
		}
	}
	return channels
}

func (r *reader) has(at keyPath) bool { return r.lines[at.id()] > 0 }

// refuseForeignKeys takes no platform for the terminal.
func (r *reader) refuseForeignKeys(at keyPath, platform Platform) {
	for _, field := range fieldsOf(reflect.TypeFor[channelFile]()) {
		key, on := field.Tag.Get("koanf"), strings.Fields(field.Tag.Get("on"))
		switch {
		case !r.has(at.with(key)) || key == "classification":
		case platform == "":
			r.fail(at, "the terminal takes only classification: remove %s", key)
		case len(on) > 0 && !slices.Contains(on, string(platform)):
			// Not reported at the key, where an unread secret would hide it.
			r.fail(at, "%s is a key of %s, not of %s: remove it", key, strings.Join(on, ", "), platform)
		}
	}
}

func (r *reader) warnIfSet(at keyPath, why string) {
	if r.has(at) {
		r.warn(at, "has no effect, as "+why)
	}
}

func (f channelFile) resolve(r *reader, at keyPath, name string, p Platform) Channel {
	r.refuseForeignKeys(at, p)
	c := Channel{
		Name: name, Level: cmp.Or(f.Level, p.Facts().Level), Link: f.link(r, at, p),
		People: byID(r, at.with("user_classifications"), p, f.People), Groups: map[string]Group{},
		GroupMode:        cmp.Or(f.GroupMode, MentionedOnly),
		AnswersStrangers: *cmp.Or(f.Strangers, new(p.Facts().Anonymous)),
		Pairs:            *cmp.Or(f.Pairs, new(p.Facts().ChatApp)),
		PairingLevel:     cmp.Or(f.PairingLevel, messages.Public),
	}
	if owner := cmp.Or(f.OwnerID, f.OwnerPhone, f.OwnerEmail); owner != "" && owner != "0" {
		c.Owner = r.id(at.with(p.OwnerKey()), p, owner)
	}
	if !p.Facts().ChatApp {
		r.warnIfSet(at.with("groups"), string(p)+" has no groups")
		r.warnIfSet(at.with("defaultGroupMode"), string(p)+" has no groups")
		return c
	}
	for id, group := range byID(r, at.with("groups"), p, f.Groups) {
		c.Groups[id] = Group{Mode: cmp.Or(group.Mode, c.GroupMode), Level: group.Level}
	}
	return c
}

// channelKeys is a channel as it is written, while it is read.
type channelKeys struct {
	*reader
	*channelFile
	at       keyPath
	platform Platform
}

func (k channelKeys) need(key, value string) string {
	if value == "" {
		k.fail(k.at.with(key), "is missing, and %s needs it: `tfctl config add-channel %[1]s` says where to find it", k.platform)
	}
	return value
}

func (f channelFile) link(r *reader, at keyPath, p Platform) Link {
	link := p.Facts().link(channelKeys{r, &f, at, p})
	if link.Platform = p; p.Facts().noAPI {
		r.warnIfSet(at.with("endpoint"), string(p)+" calls no API")
	} else if f.Endpoint != "" {
		link.Endpoint = r.webAddress(at.with("endpoint"), f.Endpoint)
	}
	return link
}

// origin spells a site as a browser's Origin header does.
func (r *reader) origin(at keyPath, written string) string {
	if written == "*" {
		return written
	}
	origin := strings.ToLower(r.webAddress(at, written))
	if strings.Count(origin, "/") > 2 {
		r.fail(at, "names a page: write the site alone, as in https://example.com")
	}
	return origin
}

func (r *reader) webAddress(at keyPath, written string) string {
	u, err := url.Parse(written)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		r.fail(at, "is not a plain URL: write it as in https://example.com, with no password or query")
	}
	return strings.TrimRight(written, "/")
}
