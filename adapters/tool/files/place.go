package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"triggerfish/messages"
)

// place is where a caller's path leads.
type place struct {
	class
	atlas  *atlas
	caller messages.Caller
	given  string // as the caller spelled it
	path   string // real
	lost   bool
	absent bool // known only where the caller may know it
	// via is the level of the links that led here. Where a link leads is data
	// at the level of the folder that holds it.
	via messages.Level
	// veiled says that a link on the way is not the caller's to see.
	veiled bool
}

// locate finds what a path may mean, nearest first. A relative path names a
// place in the workspace folder of the caller's level, and one in each below.
func (f *Files) locate(caller messages.Caller, given string) ([]place, error) {
	path, err := f.expand(given)
	if err != nil {
		return nil, err
	}
	if !caller.Label.Level.Valid() {
		return nil, errors.New("the session has no level")
	}
	a := f.survey(caller.Agent)
	var places []place
	for level := caller.Label.Level; level >= messages.Public; level-- {
		p := a.place(caller, given, follow(a.workspace[level], path))
		if !slices.ContainsFunc(places, func(q place) bool { return q.path == p.path }) {
			places = append(places, p)
		}
		if filepath.IsAbs(path) || caller.Role != messages.Owner {
			break
		}
	}
	return places, nil
}

func (f *Files) expand(path string) (string, error) {
	switch {
	case path == "":
		return "", errors.New(`path is empty: name a file or folder, or "." for the workspace`)
	case len(path) > maxPathBytes:
		return "", fmt.Errorf("path is longer than %d bytes", maxPathBytes)
	case strings.ContainsRune(path, 0) || ambiguous(path):
		return "", fmt.Errorf("%q is not a plain path", path)
	case path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/"):
		return path, nil
	case f.home == "":
		return "", errors.New("the daemon's user has no home folder: give the whole path instead of ~")
	}
	return f.home + path[1:], nil
}

func (a *atlas) place(caller messages.Caller, given string, r route) place {
	p := place{class: a.classify(r.path), atlas: a, caller: caller, given: given, path: r.path, lost: r.lost, via: messages.Public}
	for _, h := range r.hops {
		if !slices.Contains(a.landmarks, keyOf(h.link)) {
			p.cross(a.classify(h.link))
			p.cross(a.classify(h.alias))
		}
	}
	if p.shownTo(caller) && p.via <= caller.Label.Level {
		info, err := os.Lstat(p.path)
		p.absent = errors.Is(err, fs.ErrNotExist)
		if err == nil && a.isControl(info) {
			p.closed = ownControls
		}
	}
	return p
}

// cross takes account of a link. One that nobody classified, such as /tmp on
// macOS, changes nothing about the place that it leads to.
func (p *place) cross(link class) {
	p.veiled = p.veiled || !link.shownTo(p.caller)
	if !link.unlisted {
		p.via = max(p.via, link.Level)
		p.needs = max(p.needs, link.needs)
		p.closed = cmp.Or(link.closed, p.closed)
	}
}

// nearest is the first of the places that is not known to be empty.
func nearest(places []place) place {
	return places[max(0, slices.IndexFunc(places, func(p place) bool { return !p.absent }))]
}

// target names the place in words that the caller may hear before its label rises.
func (p place) target() string {
	if p.veiled || p.needs > p.caller.Role {
		return p.given
	}
	return p.path
}

// reading declares a call that reveals what is at the place.
func (p place) reading() messages.Access {
	return messages.Access{Target: p.target(), Reads: p.Join(messages.Label{Level: p.via}), Needs: p.needs, Closed: p.closed}
}

// writing declares a call that changes the place and reveals nothing of it.
func (p place) writing() messages.Access {
	return messages.Access{
		Target: p.target(), Reads: messages.Label{Level: p.via}, Reaches: p.Level, Changes: true,
		Exit: &messages.Exit{Name: p.target(), Level: p.Level}, Needs: p.needs, Closed: cmp.Or(p.closed, p.readOnly),
		Acts: !p.workspace, On: filepath.ToSlash(p.path), AlwaysAsks: p.unlisted,
	}
}

// plan makes a call whose errors speak of the path as the caller gave it.
func (p place) plan(access messages.Access, run func(context.Context) (messages.Result, error)) messages.Plan {
	var obstacle error
	switch {
	case access.Closed != "":
		obstacle = errors.New(access.Closed)
		if p.via > p.caller.Label.Level {
			// A refusal would tell where the link leads, so the label rises first.
			access = messages.Access{Target: p.given, Reads: messages.Label{Level: p.via}, Needs: p.needs}
		}
	case p.lost:
		obstacle = errors.New("its links go round in a loop")
	}
	return messages.Plan{Access: access, Run: func(ctx context.Context) (result messages.Result, err error) {
		if err = cmp.Or(obstacle, ctx.Err()); err == nil {
			result, err = run(ctx)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", p.given, withoutPath(err))
		}
		return result, err
	}}
}

func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
