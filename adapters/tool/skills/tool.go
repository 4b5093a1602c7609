package skills

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"triggerfish/adapters/skill"
	"triggerfish/messages"
)

const (
	maxFileBytes  = 1 << 20
	maxFilesNamed = 50
)

type args struct {
	Name  string `json:"skill_name,omitzero"`
	File  string `json:"file,omitzero"`
	Query string `json:"query,omitzero"`
}

// Tool is read_skill.
func (l *Library) Tool() messages.Tool {
	return messages.NewTool(messages.ReadSkill, "Read a skill, then a file of it if need be; or search skills by query.", messages.Guest, l.plan)
}

// plan reads the skill, so that the gate judges the very limits that come with its instructions.
func (l *Library) plan(_ context.Context, caller messages.Caller, a args) (messages.Plan, error) {
	all, _ := l.all() // Health reports the error
	var s skill.Installed
	var err error
	access := messages.Access{Reads: messages.Label{Level: messages.Public}}
	if a.Name != "" {
		if s, err = l.find(all, a.Name); err == nil {
			access.Target, access.Skill = s.Name, &s.Skill
		}
	}
	return messages.Plan{
		Access: access,
		Run: func(context.Context) (messages.Result, error) {
			switch {
			case err != nil:
				return messages.Result{}, err
			case a.Name == "":
				return messages.Result{Text: search(usable(all), a.Query)}, nil
			case a.File == "" || strings.EqualFold(a.File, "SKILL.md"):
				return activate(caller, s)
			}
			return readFile(caller, s, a.File)
		},
	}, nil
}

func (l *Library) find(all []skill.Installed, name string) (skill.Installed, error) {
	safe := skill.SafeName(name)
	i := slices.IndexFunc(all, func(s skill.Installed) bool { return s.Name == safe && s.Problem == "" })
	if i < 0 {
		i = slices.IndexFunc(all, func(s skill.Installed) bool { return s.Name == safe })
	}
	if i < 0 {
		return skill.Installed{}, fmt.Errorf("there is no skill named %q. %s", safe, search(usable(all), name))
	}
	s := all[i]
	if !s.Bundled {
		fresh := l.open(s.Folder)
		if s.Problem != "" && fresh.Problem == "" { // its pin may hold again
			all, _ = l.all()
			if !slices.ContainsFunc(usable(all), func(other skill.Installed) bool { return other.Folder == s.Folder }) {
				fresh.Problem = s.Problem
			}
		}
		s = fresh
	}
	if s.Problem != "" {
		return skill.Installed{}, fmt.Errorf("the skill %s cannot be used: %s", s.Name, s.Problem)
	}
	return s, nil
}

func activate(caller messages.Caller, s skill.Installed) (messages.Result, error) {
	if lacking := slices.DeleteFunc(slices.Clone(s.Tools), caller.Has); len(lacking) > 0 {
		return messages.Result{}, fmt.Errorf("the skill %s needs tools that this conversation lacks: %s. Use it where they are offered, or have the owner set them up",
			s.Name, strings.Join(lacking, ", "))
	}
	text := "Skill " + s.Name + "." + limits("tools", s.Tools) + limits("domains", s.Domains)
	if files := otherFiles(s); len(files) > 0 {
		text += fmt.Sprintf(" Its folder is %s, with %q. Read one with file; run scripts by their full path.", s.Folder, files)
	}
	if s.Body == "" {
		s.Body = s.Description
	}
	return messages.Result{Text: text + "\n\n" + withFolder(s, s.Body), Activates: true}, nil
}

func limits(what string, to []string) string {
	if to == nil {
		return ""
	}
	return fmt.Sprintf(" It holds this session to the %s %v.", what, to)
}

func withFolder(s skill.Installed, text string) string {
	if s.Bundled {
		return text
	}
	return strings.ReplaceAll(text, "{baseDir}", s.Folder)
}

func otherFiles(s skill.Installed) (names []string) {
	if s.Bundled {
		return nil
	}
	_ = fs.WalkDir(os.DirFS(s.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || len(names) == maxFilesNamed:
			return fs.SkipAll
		case entry.IsDir() && name != "." && hidden(name):
			return fs.SkipDir
		case !entry.IsDir() && !hidden(name) && !strings.EqualFold(name, "SKILL.md"):
			names = append(names, name)
		}
		return nil
	})
	return names
}

// hidden covers such as .env and .git, which are no part of what a skill teaches.
func hidden(name string) bool { return strings.Contains("/"+name, "/.") }

// readFile wants the skill active, so that none of it is followed without its limits.
func readFile(caller messages.Caller, s skill.Installed, name string) (messages.Result, error) {
	name = strings.TrimPrefix(withFolder(s, name), s.Folder+string(filepath.Separator))
	name = path.Clean(filepath.ToSlash(name))
	switch {
	case !slices.ContainsFunc(caller.Skills, func(active messages.Skill) bool { return active.Name == s.Name }):
		return messages.Result{}, fmt.Errorf("read the skill %s itself first, without file", s.Name)
	case s.Bundled:
		return messages.Result{}, fmt.Errorf("the skill %s has no other files", s.Name)
	case !fs.ValidPath(name) || hidden(name):
		return messages.Result{}, errors.New("file must be a path inside the skill's folder, and not a hidden one")
	}
	root, err := os.OpenRoot(s.Folder)
	if err != nil {
		return messages.Result{}, err
	}
	defer func() { _ = root.Close() }()
	data, err := skill.ReadFile(root.FS(), name, maxFileBytes)
	if err != nil {
		return messages.Result{}, fmt.Errorf("%w; the skill has %q", err, otherFiles(s))
	}
	text, err := skill.Text(data)
	if err != nil {
		return messages.Result{}, fmt.Errorf("%q is not text: a command can use it, in %s", name, s.Folder)
	}
	return messages.Result{Text: withFolder(s, text)}, nil
}
