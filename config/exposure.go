package config

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"triggerfish/messages"
)

// review gathers warnings about settings that are valid, and risky.
type review []messages.Finding

func (r *review) warn(key, detail, fix string) {
	*r = append(*r, messages.Finding{Check: key, Grade: messages.Warned, Detail: detail, Fix: fix})
}

// Exposure lists the settings that open more than the defaults do.
func (c *Config) Exposure() []messages.Finding {
	var r review
	r.listener("gateway", c.Gateway)
	if c.Tidepool.Enabled {
		r.listener("tidepool", c.Tidepool.Listener)
	}
	r.providers(c)
	for _, name := range slices.Sorted(maps.Keys(c.Channels)) {
		if name != messages.Terminal {
			r.channel("channels."+name, c.Channels[name])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Agents.ByID)) {
		for _, grant := range c.Agents.ByID[id].AllowUntrusted {
			if isWide(grant) {
				r.warn("allow_untrusted", fmt.Sprintf("%q lets a web page or a mail steer the agent %s there unasked", grant, id),
					`Name one tool and its target, as in "web_fetch:*.wikipedia.org".`)
			}
		}
	}
	for _, server := range c.MCP {
		key := "mcp_servers." + server.Name
		if server.Trusted {
			r.warn(key+".trusted", "what this server returns is not marked untrusted, so the agent acts on it unasked", "Remove `trusted` unless nobody else can write to what it reads.")
		}
		r.cleartext(key+".url", server.URL)
	}
	for _, entry := range c.Web.AllowPrivate {
		if entry.Port == 0 || strings.HasPrefix(string(entry.Host), "*") {
			r.warn("web.domains.allow_private", fmt.Sprintf("the agent may reach more than one service at %s", entry.Host), "Name each host with its port, as in nas.local:8080.")
		} else {
			r.warn("web.domains.allow_private", fmt.Sprintf("the agent may reach the private service %s:%d", entry.Host, entry.Port),
				"Remove it unless it is needed, and give the host a level under web.domains.classifications.")
		}
	}
	r.cleartext("web.search.endpoint", c.Web.Search.Endpoint.String())
	if c.Filesystem.Default == messages.Public {
		r.warn("filesystem.default", "any file that no pattern names may be sent anywhere", "Remove it, and list the public folders under filesystem.paths.")
	}
	for _, source := range slices.Sorted(maps.Keys(c.Scheduler.Webhooks)) {
		if len(c.Scheduler.Webhooks[source].Secret) < 16 {
			r.warn("scheduler.webhooks.sources."+source+".secret", "it is short enough to guess", "Use 16 or more random characters, here and at the sender.")
		}
	}
	return r
}

// isWide reports whether a grant covers several tools, or a target with next to nothing fixed.
func isWide(grant string) bool {
	tool, target, _ := strings.Cut(grant, ":")
	home, _ := expandHome("~")
	return strings.Contains(tool, "*") || strings.Trim(strings.TrimPrefix(target, home), "*/.") == ""
}

func (r *review) listener(key string, l Listener) {
	if addr, err := netip.ParseAddr(l.Host); l.Host != "" && !strings.EqualFold(l.Host, "localhost") && (err != nil || !addr.IsLoopback()) {
		r.warn(key+".host", "it listens on "+l.Host+", beyond this machine and without TLS",
			"Remove `host`, and reach it through a tunnel or a reverse proxy with TLS. In a container, publish the port on 127.0.0.1 only.")
	}
}

func (r *review) cleartext(key, address string) {
	if u, err := url.Parse(address); err == nil && u.Scheme == "http" && !isPrivate(u.Hostname()) {
		r.warn(key, "keys and data cross the internet unencrypted", "Use an https:// address.")
	}
}

// providers speaks up only where the owner has marked something RESTRICTED, and
// has not said what the provider may see.
func (r *review) providers(c *Config) {
	restricted := c.Filesystem.Default == messages.Restricted ||
		slices.ContainsFunc(c.Filesystem.Paths, func(rule PathRule) bool { return rule.Level == messages.Restricted }) ||
		slices.ContainsFunc(c.MCP, func(server MCPServer) bool { return server.Level == messages.Restricted }) ||
		slices.Contains(slices.Collect(maps.Values(c.Web.Levels)), messages.Restricted)
	seeing := c.unpinnedModels()
	if pin, pinned := c.Models.ByLevel[messages.Restricted]; pinned {
		restricted, seeing = true, []messages.ModelRef{pin}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models.Providers)) {
		p, key := c.Models.Providers[name], "models.providers."+name
		r.cleartext(key+".endpoint", p.Endpoint)
		if restricted && !p.Local && p.MaxLevel == 0 && slices.ContainsFunc(seeing, func(ref messages.ModelRef) bool { return ref.Provider == name }) {
			r.warn(key, "RESTRICTED data would go to this remote provider",
				"Name a local model under models.classification_models.RESTRICTED, or state this provider's max_classification.")
		}
	}
}

func (r *review) channel(key string, c Channel) {
	r.listener(key, c.Link.Listen)
	r.cleartext(key+".endpoint", c.Link.Endpoint)
	if !c.Link.Platform.Facts().Anonymous && c.Owner == "" {
		r.warn(key, "it has no owner, so you are a stranger there",
			fmt.Sprintf("Run `tfctl config set %s.%s ID`, or pair and run `tfctl pair approve CODE --owner`.", key, c.Link.Platform.OwnerKey()))
	}
	if c.AnswersStrangers && c.Level > messages.Public {
		r.warn(key, fmt.Sprintf("anyone is answered, on a channel that carries %s data", c.Level), "Set respond_to_unclassified to false, or the classification to PUBLIC.")
	}
	if c.Pairs && min(c.PairingLevel, c.Level) >= messages.Confidential {
		r.warn(key+".pairing_classification", fmt.Sprintf("each person whom you pair is cleared for %s", c.PairingLevel),
			"Remove it, and name a level for each with `tfctl pair approve CODE --level LEVEL`.")
	}
	for _, id := range slices.Sorted(maps.Keys(c.Groups)) {
		if level := min(c.Groups[id].Level, c.Level); level >= messages.Confidential {
			r.warn(key+".groups."+id, fmt.Sprintf("whoever joins this group can read %s data", level), "Lower its classification unless you control who joins.")
		}
	}
	if slices.Contains(c.Link.AllowedOrigins, "*") {
		r.warn(key+".allowedOrigins", "any site can embed the chat and spend your tokens", "List your own sites in place of *.")
	}
}

func (c *Config) unpinnedModels() []messages.ModelRef {
	refs := append([]messages.ModelRef{c.Models.Primary}, c.Models.Failover...)
	for _, agent := range c.Agents.ByID {
		refs = append(refs, agent.Model)
	}
	return refs
}

// NamedModels lists each model that the config names, once and in order. A
// provider's entry counts for its own model if nothing else uses it.
func (c *Config) NamedModels() []messages.ModelRef {
	refs := slices.AppendSeq(c.unpinnedModels(), maps.Values(c.Models.ByLevel))
	for name, p := range c.Models.Providers {
		vendor, _ := findVendor(name)
		used := slices.ContainsFunc(refs, func(ref messages.ModelRef) bool { return ref.Provider == name })
		if p.Model != "" && (!used || p.Model != vendor.Model) {
			refs = append(refs, messages.ModelRef{Provider: name, Model: p.Model})
		}
	}
	slices.SortFunc(refs, func(a, b messages.ModelRef) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(refs)
}
