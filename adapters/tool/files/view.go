package files

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/messages"
)

// maxCarved bounds the entries looked at in folders of mixed levels. The rest are left out.
const maxCarved = 10_000

const notInView = "it is outside the workspace and the listed paths. Ask the owner to list the folder under filesystem.paths in triggerfish.yaml"

// View is the file system as one command may meet it.
type View struct {
	// Label is the session's, with the level and the marks of what is in view.
	messages.Label
	Dir string // where the command starts
	// Read and Write are files and whole folders, by their real paths.
	Read, Write []string
	// ReadOnly says that Dir is of a lower level, or holds something that is not of this one.
	ReadOnly bool
	// NoWorkspace says that the workspace was left out, for the marks in it.
	NoWorkspace bool

	files *Files
}

// PlanView plans a command that starts in dir, at level or above, and may also
// read the real paths in system. It writes in the workspace folder of its level,
// and in the listed folder that dir is in, which acts.
func (f *Files) PlanView(caller messages.Caller, dir string, level messages.Level, system []string, run func(context.Context, *View) (messages.Result, error)) (messages.Plan, error) {
	raised := caller
	raised.Label.Level = max(caller.Label.Level, level)
	places, err := f.locate(raised, cmp.Or(dir, "."))
	if err != nil {
		return messages.Plan{}, err
	}
	p := places[0]
	if p.path != p.atlas.workspace[raised.Label.Level] { // which is made on demand
		p = nearest(places)
	}
	if level > caller.Label.Level {
		p.caller, p.veiled, p.via = caller, true, max(p.via, level)
	}
	access := p.reading()
	access.Changes = true
	if p.unlisted {
		access.Closed = cmp.Or(access.Closed, notInView)
	}
	if access.Closed != "" {
		return p.plan(access, nil), nil
	}
	v := &View{Label: raised.Label.Join(access.Reads), Dir: p.path, files: f}
	workspace := p.atlas.workspace[v.Level]
	if listed := v.draw(p.atlas, system); listed != "" {
		access.Acts, access.On = true, listed
	}
	if err := v.takeFewestMarks(p.atlas); err != nil {
		return messages.Plan{}, err
	}
	access.Reads = v.Label
	return p.plan(access, func(ctx context.Context) (messages.Result, error) {
		if err := os.MkdirAll(workspace, 0o700); err != nil {
			return messages.Result{}, err
		}
		folder, err := openFolder(v.Dir, nil)
		if err != nil {
			return messages.Result{}, errors.Join(errors.New("cwd is not a folder that can be entered"), withoutPath(err))
		}
		release(folder)
		return run(ctx, v)
	}), nil
}

// takeFewestMarks does without the workspace if the command starts elsewhere and
// so stays trusted. Else one saved web page would make every later command ask.
func (v *View) takeFewestMarks(a *atlas) error {
	inWorkspace := func(path string) bool {
		for level := messages.Public; level <= v.Level; level++ {
			if keyOf(path).within(keyOf(a.workspace[level])) {
				return true
			}
		}
		return false
	}
	apart := *v
	if err := v.takeMarks(); err != nil || v.Untrusted == apart.Untrusted || inWorkspace(v.Dir) {
		return err
	}
	apart.Read, apart.Write = slices.DeleteFunc(slices.Clone(v.Read), inWorkspace), slices.DeleteFunc(slices.Clone(v.Write), inWorkspace)
	apart.NoWorkspace = true
	err := apart.takeMarks()
	if !apart.Untrusted {
		*v = apart
	}
	return err
}

// draw fills in the paths, and returns the listed folder that may be written, if any.
func (v *View) draw(a *atlas, system []string) (listed string) {
	reader := carver{atlas: a, level: v.Level, system: true}
	for _, path := range system {
		reader.carve(path)
	}
	reader.system = false
	for level := messages.Public; level <= v.Level; level++ {
		reader.carve(a.workspace[level])
	}
	reader.carve(follow("", v.files.cfg.Dir.Join("skills")).path)
	for _, rule := range v.files.cfg.Filesystem.Paths {
		text := strings.TrimSuffix(filepath.ToSlash(filepath.Clean(rule.Pattern)), "/**")
		base, _ := doublestar.SplitPattern(text + "/**")
		for _, root := range slices.Compact([]string{follow("", text).path, follow("", base).path}) {
			if rule.Level <= v.Level {
				reader.carve(root)
			}
			if rule.Level == v.Level && len(root) > len(listed) && keyOf(v.Dir).within(keyOf(root)) {
				listed = root
			}
		}
	}
	writer := carver{atlas: a, level: v.Level, writing: true}
	writer.carve(a.workspace[v.Level])
	own := len(writer.found)
	if _, zoned := a.zoneOf(keyOf(v.Dir)); !zoned && listed != "" {
		writer.carve(listed)
	}
	v.Read, v.Write = reader.found, writer.found
	v.ReadOnly = !slices.ContainsFunc(v.Write, func(root string) bool { return keyOf(v.Dir).within(keyOf(root)) })
	if len(v.Write) == own {
		return ""
	}
	return listed
}

// carver finds the largest pieces of a tree that can be granted whole. A folder
// that holds something else is not granted itself, so its names stay hidden.
type carver struct {
	*atlas
	level   messages.Level
	writing bool
	system  bool // what nobody classified is a program
	found   []string
	looked  int
}

func (c *carver) carve(path string) {
	k, admitted := keyOf(path), c.admits(c.classify(path))
	if admitted && !c.holdsOther(k) && !c.globbed(k, func(level messages.Level) bool { return level > c.level }) {
		c.found = append(c.found, path)
		return
	}
	if !admitted && !c.globbed(k, func(level messages.Level) bool { return level <= c.level }) {
		return
	}
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		if err == nil && admitted && info.Mode().IsRegular() && !c.isControl(info) {
			c.found = append(c.found, path)
		}
		return
	}
	entries, _ := os.ReadDir(path) // what cannot be listed is left out
	for _, e := range entries {
		if c.looked++; c.looked <= maxCarved && (e.IsDir() || e.Type().IsRegular()) {
			c.carve(filepath.Join(path, e.Name()))
		}
	}
}

func (c *carver) admits(place class) bool {
	switch {
	case place.closed != "":
		return false
	case place.unlisted:
		return c.system
	case c.writing:
		return place.readOnly == "" && place.Level == c.level
	}
	// Credentials are for a person to ask for by name, not for a script to come across.
	return place.readOnly != credentialFile && place.Level.FlowsTo(c.level)
}

// holdsOther reports whether a place inside dir may be of another class. For a
// writer any listed path is, since a link put in its place would move the listing.
func (c *carver) holdsOther(dir key) bool {
	inside := func(k key) bool { return k != dir && k.within(dir) }
	return slices.ContainsFunc(c.credentials, inside) ||
		c.writing && slices.ContainsFunc(c.landmarks, inside) ||
		slices.ContainsFunc(c.zones, func(z zone) bool { return inside(z.root) }) ||
		slices.ContainsFunc(c.rules, func(r rule) bool { return inside(r.root) && (c.writing || r.level > c.level) })
}

// globbed reports whether a pattern of such a level may match something inside dir.
func (c *carver) globbed(dir key, such func(messages.Level) bool) bool {
	return slices.ContainsFunc(c.rules, func(r rule) bool {
		rest, under := dir.below(r.root)
		return under && r.glob != "" && such(r.level) && mayLeadTo(rest, r.glob)
	})
}

// mayLeadTo compares a path with the start of a glob, name by name.
func mayLeadTo(path, glob string) bool {
	for path != "" {
		var name, pattern string
		name, path, _ = strings.Cut(path, "/")
		pattern, glob, _ = strings.Cut(glob, "/")
		if strings.Contains(pattern, "**") || strings.ContainsAny(pattern, `{[\`) {
			return true
		}
		if !doublestar.MatchUnvalidated(pattern, name) {
			return false
		}
	}
	return true
}
