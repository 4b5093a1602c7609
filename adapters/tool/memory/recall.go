package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/messages"
)

// maxListed is how many keys one memory_list shows of each level.
const maxListed = 100

// reading plans a look at the caller's shelf and those below it.
func reading(caller messages.Caller, level messages.Level, look func(top shelf, out *report) error) messages.Plan {
	top := shelfOf(caller, level)
	return messages.Plan{
		Access: messages.Access{Target: "at " + top.level.String(), Reads: messages.Label{Level: top.level}},
		Run: func(context.Context) (messages.Result, error) {
			var out report
			if err := look(top, &out); err != nil {
				return messages.Result{}, err
			}
			if out.text.Len() == 0 {
				out.text.WriteString("No memory found.")
			}
			return messages.Result{Text: strings.TrimSpace(out.text.String()) + higherHint(caller, top), Label: out.label}, nil
		},
	}
}

// higherHint depends on the levels alone, never on what is stored.
func higherHint(caller messages.Caller, top shelf) string {
	if top.level >= caller.Clearance {
		return ""
	}
	return fmt.Sprintf("\n\n[Only memories up to %s were looked at. Higher levels may hold more: call again with level, up to %s, which raises this session to it.]",
		top.level, caller.Clearance)
}

// report is memories as the model sees them, and the label of all that it shows.
type report struct {
	text  strings.Builder
	label messages.Label
}

func (r *report) heading(memory messages.Memory) {
	r.label = r.label.Join(memory.Label)
	fmt.Fprintf(&r.text, "%q (%s; %s)", memory.Key, memory.Label, memory.Saved.Local().Format(time.DateOnly))
	if len(memory.Tags) > 0 {
		fmt.Fprintf(&r.text, " tags: %q", memory.Tags)
	}
	r.text.WriteByte('\n')
}

// whole indents contents, so that none can pass for another memory's heading.
func (r *report) whole(memories []messages.Memory) {
	for _, memory := range memories {
		r.heading(memory)
		fmt.Fprintf(&r.text, "  %s\n", strings.ReplaceAll(memory.Content, "\n", "\n  "))
	}
}

func (m *Memories) planGet(_ context.Context, caller messages.Caller, args keyArgs) (messages.Plan, error) {
	return reading(caller, args.Level, func(top shelf, out *report) error {
		found, err := top.findDownward(m.store, args.Key)
		out.whole(found)
		return err
	}), checkName("key", args.Key, maxKey)
}

type searchArgs struct {
	Query string         `json:"query"`
	Level messages.Level `json:"level,omitzero"`
}

func (m *Memories) planSearch(_ context.Context, caller messages.Caller, args searchArgs) (messages.Plan, error) {
	return reading(caller, args.Level, func(top shelf, out *report) error {
		found, err := m.search(top, args.Query)
		out.whole(found)
		return err
	}), checkText("query", args.Query, maxQuery)
}

type listArgs struct {
	Tag   string         `json:"tag,omitzero"`
	Level messages.Level `json:"level,omitzero"`
}

func (m *Memories) planList(_ context.Context, caller messages.Caller, args listArgs) (messages.Plan, error) {
	wanted := canonical(args.Tag)
	return reading(caller, args.Level, func(top shelf, out *report) error {
		for _, s := range top.downward() {
			listed := 0
			err := messages.Memories.Scan(m.store, messages.Range{Prefix: s.prefix()}, func(_ string, stored messages.StoredMemory) bool {
				if wanted != "" && !slices.ContainsFunc(stored.Tags, func(tag string) bool { return canonical(tag) == wanted }) {
					return true
				}
				if listed++; listed > maxListed {
					fmt.Fprintf(&out.text, "[There are more at %s: use tag or memory_search.]\n", s.level)
					return false
				}
				out.heading(stored.Memory)
				return true
			})
			if err != nil {
				return err
			}
		}
		return nil
	}), nil
}
