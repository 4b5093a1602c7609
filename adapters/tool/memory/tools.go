package memory

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"triggerfish/messages"
)

// Bounds, in characters.
const (
	maxKey     = 200
	maxContent = 8000
	maxQuery   = 500
	maxTag     = 64
	maxTags    = 16
)

// Tools returns the five memory tools.
func (m *Memories) Tools() []messages.Tool {
	return []messages.Tool{
		messages.NewTool("memory_save", "Remember across conversations, at the session's level or a higher one. Replaces the same key.", messages.Guest, m.planSave),
		messages.NewTool("memory_get", "Recall by key. level raises the session first, to see higher memories.", messages.Guest, m.planGet),
		messages.NewTool("memory_search", "Recall by words, best first.", messages.Guest, m.planSearch),
		messages.NewTool("memory_list", "List memory keys.", messages.Guest, m.planList),
		messages.NewTool("memory_delete", "Forget a memory.", messages.Guest, m.planDelete),
	}
}

// shelfOf is the caller's own shelf, at its label or at a higher level that it asks for.
func shelfOf(caller messages.Caller, asked messages.Level) shelf {
	s := shelf{messages.OwnersMemory(caller.Agent), max(caller.Label.Level, asked)}
	switch where := caller.Agent + ":" + url.QueryEscape(caller.Audience.Channel); {
	case caller.Audience.Group:
		s.audience = where + ":group:" + url.QueryEscape(caller.Audience.Chat)
	case caller.Role != messages.Owner:
		s.audience = where + ":person:" + url.QueryEscape(caller.Audience.Person)
	}
	return s
}

type saveArgs struct {
	Key     string         `json:"key"`
	Content string         `json:"content"`
	Tags    []string       `json:"tags,omitzero"`
	Level   messages.Level `json:"level,omitzero"`
}

func (args saveArgs) check() error {
	if len(args.Tags) > maxTags {
		return fmt.Errorf("there are %d tags, and the most is %d", len(args.Tags), maxTags)
	}
	for _, tag := range args.Tags {
		if err := checkName("a tag", tag, maxTag); err != nil {
			return err
		}
	}
	if err := checkName("key", args.Key, maxKey); err != nil {
		return err
	}
	return checkText("content", args.Content, maxContent)
}

func checkText(what, text string, most int) error {
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty", what)
	} else if n := utf8.RuneCountInString(text); n > most {
		return fmt.Errorf("%s has %d characters, and the most is %d: shorten or split it", what, n, most)
	}
	return nil
}

func checkName(what, name string, most int) error {
	if strings.ContainsFunc(strings.TrimSpace(name), unicode.IsControl) {
		return fmt.Errorf("%s must be one line, without control characters", what)
	}
	return checkText(what, name, most)
}

// changing declares a change to the memory of a name on a shelf. seen is what is there now.
func changing(caller messages.Caller, s shelf, name string, seen *messages.Memory) messages.Access {
	name = strings.TrimSpace(name)
	access := messages.Access{
		Target: name + " at " + s.level.String(), On: name, Changes: true,
		Reads: messages.Label{Level: caller.Label.Level}, Reaches: s.level, Exit: &messages.Exit{Name: "that memory", Level: s.level},
	}
	switch {
	case s.level > caller.Label.Level:
		// To ask only if a trusted memory is there would tell that it is. A guest's own chat never has one.
		access.Acts = caller.Role == messages.Owner || caller.Audience.Group
	case seen != nil && !seen.Label.Untrusted:
		// The owner's yes is bound to the target, and so to this very version.
		access.Acts, access.Target = true, access.Target+", saved "+seen.Saved.Format(time.RFC3339Nano)
	}
	return access
}

// current is the memory of a name on exactly this shelf, or nil.
func (m *Memories) current(s shelf, name string) (*messages.Memory, error) {
	stored, err := s.find(m.store, name)
	if stored == nil {
		return nil, err
	}
	return &stored.Memory, nil
}

func (m *Memories) planSave(_ context.Context, caller messages.Caller, args saveArgs) (messages.Plan, error) {
	if err := args.check(); err != nil {
		return messages.Plan{}, err
	}
	own, s := shelfOf(caller, 0), shelfOf(caller, args.Level)
	seen, unread := m.current(s, args.Key)
	access := changing(caller, s, args.Key, seen)
	if args.Level != 0 && args.Level < s.level {
		access.Exit.Level = args.Level // for the gate to refuse
	}
	return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
		next := &messages.Memory{
			Audience: s.audience, Key: strings.TrimSpace(args.Key), Content: args.Content, Tags: args.Tags,
			Label: caller.Label.Join(messages.Label{Level: s.level}), Saved: time.Now().UTC(),
		}
		saved := messages.Result{Text: fmt.Sprintf("Saved %q at %s.", next.Key, s.level)}
		switch {
		case unread != nil:
			return messages.Result{}, unread
		case s != own:
			return saved, m.saveUp(ctx, own, next)
		}
		return saved, m.change(ctx, s, args.Key, seen, next)
	}}, nil
}

type keyArgs struct {
	Key   string         `json:"key"`
	Level messages.Level `json:"level,omitzero"`
}

// planDelete takes the memory at the level given, or else the highest in sight.
func (m *Memories) planDelete(_ context.Context, caller messages.Caller, args keyArgs) (messages.Plan, error) {
	if err := checkName("key", args.Key, maxKey); err != nil {
		return messages.Plan{}, err
	}
	top := shelfOf(caller, args.Level)
	s := top
	if args.Level != 0 {
		s.level = args.Level
	} else if found, _ := top.findDownward(m.store, args.Key); len(found) > 0 {
		s.level = found[0].Label.Level
	}
	seen, unread := m.current(s, args.Key)
	access := changing(caller, s, args.Key, seen)
	access.Reads.Level = top.level
	return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
		if seen == nil {
			return messages.Result{Text: "There is no such memory." + higherHint(caller, top)}, unread
		}
		return messages.Result{Text: fmt.Sprintf("Deleted %q at %s.", args.Key, s.level)}, m.change(ctx, s, args.Key, seen, nil)
	}}, nil
}
