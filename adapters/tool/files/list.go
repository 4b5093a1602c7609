package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"triggerfish/messages"
)

type listArgs struct {
	Path  string         `json:"path"`
	Level messages.Level `json:"level,omitzero" jsonschema:"raise the session to see more"`
}

// report is a listing or a search result as it grows.
type report struct {
	files *Files
	atlas *atlas
	// caller is as the call leaves it, its level raised.
	caller    messages.Caller
	text      strings.Builder
	untrusted bool
	// seen are the names of nearer workspace folders, which cover those below.
	seen map[string]bool
	note string // why the report is not complete
}

// planReport plans a look into every folder that a path means.
func (f *Files) planReport(caller messages.Caller, path string, level messages.Level, look func(context.Context, *report, place) error) (messages.Plan, error) {
	raised := caller
	raised.Label.Level = max(caller.Label.Level, level)
	places, err := f.locate(raised, path)
	if err != nil {
		return messages.Plan{}, err
	}
	first := nearest(places)
	if level > caller.Label.Level {
		// A refusal raises nothing, so it must tell nothing that was found at the higher level.
		first.caller, first.veiled, first.via = caller, true, max(first.via, level)
	}
	access := first.reading()
	raised.Label = raised.Label.Join(access.Reads)
	places = slices.DeleteFunc(places, func(p place) bool {
		return p.absent || p.lost || !p.shownTo(raised) || p.via > raised.Label.Level
	})
	return first.plan(access, func(ctx context.Context) (messages.Result, error) {
		// Workspace folders are made on demand: one that is missing is empty.
		if len(places) == 0 && first.path != first.atlas.workspace[first.Level] {
			return messages.Result{}, fs.ErrNotExist
		}
		r := &report{files: f, atlas: first.atlas, caller: raised, seen: map[string]bool{}}
		for i, p := range places {
			// What a nearer folder covers may be of another kind.
			if err := look(ctx, r, p); err != nil && (i == 0 || !isWrongKind(err)) {
				return messages.Result{}, err
			}
		}
		return r.result(), nil
	}), nil
}

func (f *Files) planList(_ context.Context, caller messages.Caller, args listArgs) (messages.Plan, error) {
	return f.planReport(caller, args.Path, args.Level, list)
}

func list(ctx context.Context, r *report, p place) error {
	dir, err := openFolder(p.path, nil)
	if err != nil {
		return err
	}
	defer release(dir)
	entries, err := r.entries(dir, p.path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if r.note != "" || ctx.Err() != nil {
			break
		}
		if r.covered(e.Name()) {
			continue
		}
		if err := r.addName(e, fmt.Sprintf("%s\t%s\t%s", printable(e.Name()), kind(e), e.Level)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func kind(e entry) string {
	switch info, err := e.Info(); {
	case e.IsDir():
		return "folder"
	case e.Type()&fs.ModeSymlink != 0:
		return "link" // where it leads may be of a higher level
	case err != nil || !e.Type().IsRegular():
		return "special"
	default:
		return fmt.Sprintf("%d bytes", info.Size())
	}
}

// entry is something in a folder that the caller may know of.
type entry struct {
	fs.DirEntry
	class
	path string
}

// entries leaves out what the caller may not see before anything is counted.
func (r *report) entries(dir *os.Root, path string) ([]entry, error) {
	all, err := fs.ReadDir(dir.FS(), ".")
	shown := make([]entry, 0, len(all))
	for _, found := range all {
		e := entry{DirEntry: found, path: filepath.Join(path, found.Name())}
		if e.class = r.atlas.classify(e.path); e.shownTo(r.caller) {
			shown = append(shown, e)
		}
	}
	return shown, err
}

// covered reports whether a name was met before.
func (r *report) covered(name string) bool {
	met := r.seen[name]
	r.seen[name] = true
	return met
}

// addName adds a line that names an entry, which whoever wrote it chose.
func (r *report) addName(e entry, line string) error {
	marked, err := r.files.marked(e.path)
	r.add(line, marked || e.Untrusted)
	return err
}

func (r *report) add(line string, untrusted bool) {
	if r.text.Len()+len(line) >= pageBytes {
		r.note = "There is more than fits. Narrow it with search_files, a deeper path or a longer pattern."
		return
	}
	r.text.WriteString(line + "\n")
	r.untrusted = r.untrusted || untrusted
}

func (r *report) result() messages.Result {
	text := cmp.Or(r.text.String(), "Nothing found.\n")
	if r.note != "" {
		text += "[" + r.note + "]\n"
	}
	// The hint is the same whether or not anything is hidden.
	if level := r.caller.Label.Level; level < r.caller.Clearance {
		text += fmt.Sprintf("[Shown up to %s. Passing level shows any that are higher, and raises the session.]", level)
	}
	return messages.Result{Text: strings.TrimSuffix(text, "\n"), Label: messages.Label{Untrusted: r.untrusted}}
}

// printable keeps a name with a line break in it from passing for two.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
