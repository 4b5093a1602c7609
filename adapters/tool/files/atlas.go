package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/config"
	"triggerfish/messages"
)

// Why a place is closed, or cannot be written.
const (
	ownControls    = "it belongs to Triggerfish itself, whose config, keys and records are closed to the agent at every level"
	otherWorkspace = "it is in another agent's workspace"
	systemFolder   = "it leads into /proc, /sys or /dev, which are closed to the agent"
	halfWritten    = "it is a file that is still being written"
	skillFile      = "skills are read-only; the owner changes them with `tfctl skill`"
	credentialFile = "it holds credentials, and is written only if the owner names it exactly under filesystem.paths"
)

var (
	systemFolders = [...]string{"/proc", "/sys", "/dev", "/.vol", "/.nofollow", "/.resolve"}
	// controls may be links out of the data directory, and are closed wherever they lead.
	controls = [...]string{
		"triggerfish.yaml", "SPINE.md", "SPINE.public.md", "TRIGGER.md", "secrets.json", "secrets.key",
		"data", "data/store", "data/gateway.token", "data/metrics.token", "logs", "backups", "agents", "workspaces",
	}
	// credentials are relative to the home folder.
	credentials = [...]string{
		".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".password-store", ".netrc", ".git-credentials",
		".npmrc", ".pypirc", ".pgpass", ".vault-token", ".cargo/credentials.toml", ".config/gcloud", ".config/gh",
		".local/share/keyrings", "Library/Keychains",
	}
)

// class is what the config says of a place.
type class struct {
	messages.Label
	needs     messages.Role
	closed    string // why nobody may touch it
	readOnly  string // why nobody may write it
	unlisted  bool
	workspace bool
}

// zone is a tree that Triggerfish classifies itself. The innermost one holds.
type zone struct {
	root key
	class
}

// rule is a listed path: a real folder, and a glob for what is inside it.
type rule struct {
	root  key
	glob  string // empty for everything
	level messages.Level
}

// atlas is the classification as one agent meets it. Links come and go, so it
// is drawn afresh for each call.
type atlas struct {
	workspace   map[messages.Level]string
	zones       []zone
	rules       []rule
	credentials []key
	controls    []fs.FileInfo // to know them by another name
	// landmarks are the links on the way to the places above: the owner's own layout.
	landmarks []key
	fallback  messages.Level
}

func (f *Files) survey(agent string) *atlas {
	a := &atlas{workspace: map[messages.Level]string{}, fallback: f.cfg.Filesystem.Default}
	for _, dir := range systemFolders {
		a.zones = append(a.zones, zone{key(dir), class{closed: systemFolder}})
	}
	data := a.chart("", string(f.cfg.Dir), class{closed: ownControls})
	for _, name := range controls {
		a.chartControl(data, name)
	}
	for id := range f.cfg.Agents.ByID {
		a.chartControl(data, "agents/"+id+"/SPINE.md")
		a.chartControl(data, "agents/"+id+"/SPINE.public.md")
		if id != agent {
			for _, level := range messages.Levels {
				a.chart(data, config.Dir("").Workspace(id, level), class{closed: otherWorkspace})
			}
		}
	}
	// Of two zones with one root the first holds, so these go from high to low.
	for _, level := range slices.Backward(messages.Levels[:]) {
		a.workspace[level] = a.chart(data, config.Dir("").Workspace(agent, level), class{Label: messages.Label{Level: level}, needs: messages.Owner, workspace: true})
	}
	a.chart(data, "skills", class{Label: messages.Label{Level: messages.Public}, needs: messages.Owner, readOnly: skillFile})
	for _, listed := range f.cfg.Filesystem.Paths {
		a.chartRule(listed)
	}
	if f.home != "" {
		home := a.real("", f.home)
		for _, name := range credentials {
			a.credentials = append(a.credentials, keyOf(a.real(home, name)))
		}
	}
	return a
}

func (a *atlas) real(dir, path string) string {
	r := follow(dir, path)
	for _, h := range r.hops {
		a.landmarks = append(a.landmarks, keyOf(h.link))
	}
	return r.path
}

func (a *atlas) chart(dir, path string, c class) string {
	path = a.real(dir, path)
	a.zones = append(a.zones, zone{keyOf(path), c})
	return path
}

func (a *atlas) chartControl(data, name string) {
	if info, err := os.Stat(a.chart(data, name, class{closed: ownControls})); err == nil {
		a.controls = append(a.controls, info)
	}
}

func (a *atlas) chartRule(listed config.PathRule) {
	// A folder may really be called "Tax [2026]", so the text counts as well as the glob.
	text := strings.TrimSuffix(filepath.ToSlash(filepath.Clean(listed.Pattern)), "/**")
	a.rules = append(a.rules, rule{root: keyOf(a.real("", text+"/")), level: listed.Level})
	if dir, glob := doublestar.SplitPattern(text + "/**"); glob != "**" {
		a.rules = append(a.rules, rule{keyOf(a.real("", dir+"/")), string(keyOf(glob)), listed.Level})
	}
}

func (r rule) covers(k key) bool {
	rest, ok := k.below(r.root)
	return ok && (r.glob == "" || rest != "" && doublestar.MatchUnvalidated(r.glob, rest))
}

// classify judges a real path by its name alone.
func (a *atlas) classify(path string) class {
	k := keyOf(path)
	if strings.Contains(string(k), "/"+tempPrefix) {
		return class{closed: halfWritten}
	}
	c, zoned := a.zoneOf(k)
	if !zoned {
		c = a.listing(k)
	}
	for _, dir := range a.credentials {
		if k.within(dir) && !slices.ContainsFunc(a.rules, func(r rule) bool { return r.root.within(dir) && r.covers(k) }) {
			c.Level, c.needs, c.readOnly, c.unlisted = messages.Restricted, messages.Owner, credentialFile, false
		}
	}
	return c
}

func (a *atlas) zoneOf(k key) (class, bool) {
	var inner zone
	for _, z := range a.zones {
		if len(z.root) > len(inner.root) && k.within(z.root) {
			inner = z
		}
	}
	return inner.class, inner.root != ""
}

func (a *atlas) listing(k key) class {
	var c class
	for _, r := range a.rules {
		if r.level > c.Level && r.covers(k) {
			c.Level = r.level
		}
	}
	if c.Level == 0 {
		return class{Label: messages.Label{Level: a.fallback, Untrusted: true}, needs: messages.Owner, unlisted: true}
	}
	return c
}

// isControl recognises a hard link to one of Triggerfish's own files.
func (a *atlas) isControl(info fs.FileInfo) bool {
	return slices.ContainsFunc(a.controls, func(control fs.FileInfo) bool { return os.SameFile(control, info) })
}

// isLayout reports whether the config implies this folder, so that no session chose its name.
func (a *atlas) isLayout(dir string) bool {
	k := keyOf(dir)
	return slices.ContainsFunc(a.zones, func(z zone) bool { return z.root.within(k) }) ||
		slices.ContainsFunc(a.rules, func(r rule) bool { return r.root.within(k) })
}

// shownTo reports whether the caller may know of a place without its level rising.
func (c class) shownTo(caller messages.Caller) bool {
	return c.closed == "" && c.needs <= caller.Role && c.Level.FlowsTo(caller.Label.Level)
}
