// Package canvas holds the tools with which the agent draws in Tidepool.
package canvas

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"triggerfish/messages"
)

const treeGuide = `Draw on the canvas beside this chat. A panel with the same label is replaced. tree is {"root": NODE}, and a NODE is {type, id, props, children?}. Types and their props:
card {title, content}; markdown {content}; table {headers, rows}; chart {type: bar|line|pie, labels, values}; image {src: a file's path or a data: URL, alt}; layout {direction: row|column};
form {fields: [{name, label?, type?: text|textarea|number|date|time|email|checkbox|select, options?, value?, required?}]}, whose answers come as a later message.
All take a title. Cards and layouts take children.`

type (
	componentArgs struct {
		Label string          `json:"label"`
		Tree  json.RawMessage `json:"tree"`
	}
	htmlArgs struct {
		Label string `json:"label"`
		HTML  string `json:"html"`
	}
	updateArgs struct {
		ID    string          `json:"component_id"`
		Props json.RawMessage `json:"props"`
	}
)

// Easel has what the tools need.
type Easel struct {
	Store messages.Reader
	// Attached reports whether a canvas shows a conversation.
	Attached func(messages.SessionID) bool
	ReadFile messages.FileReader
}

// Tools returns the four tools.
func (e Easel) Tools() []messages.Tool {
	return []messages.Tool{
		tool(e, "tidepool_render_component", treeGuide, renderComponent),
		tool(e, "tidepool_render_html", "Draw HTML with inline CSS and SVG on the canvas. It runs no script, loads nothing and has no links.", renderHTML),
		tool(e, "tidepool_update", "Change some props of a component on the canvas.", update),
		tool(e, "tidepool_clear", "Empty the canvas.", func(canvas *messages.Canvas, _ struct{}) error {
			canvas.Panels = nil
			return nil
		}),
	}
}

// tool makes a tool of a change to the canvas, which is kept only if the result is sound.
func tool[Args any](e Easel, name, description string, change func(*messages.Canvas, Args) error) messages.Tool {
	made := messages.NewTool(name, description, messages.Owner, func(_ context.Context, caller messages.Caller, args Args) (messages.Plan, error) {
		access := messages.Access{Reads: messages.Label{Level: messages.Public}, Exit: &messages.Exit{Name: "the canvas", Level: caller.Clearance}}
		return messages.Plan{Access: access, Run: func(ctx context.Context) (result messages.Result, err error) {
			canvas, _, err := messages.Canvases.Get(e.Store, caller.Canvas)
			if err == nil {
				err = change(&canvas, args)
			}
			if err == nil {
				err = check(&canvas)
			}
			if err == nil {
				result.Label, err = e.loadImages(ctx, caller, &canvas)
			}
			if err == nil {
				result.Text, result.Canvas = "The canvas shows it.", &canvas
			}
			return result, err
		}}, nil
	})
	made.Offered = func(caller messages.Caller) bool { return e.Attached(caller.Session) }
	return made
}

func renderComponent(canvas *messages.Canvas, args componentArgs) error {
	var tree struct {
		Root *messages.Component `json:"root"`
	}
	if err := decode(args.Tree, &tree); err != nil || tree.Root == nil {
		return malformed(`tree must be {"root": {type, id, props, children?}}`, err)
	}
	place(canvas, messages.Panel{Label: args.Label, Root: tree.Root})
	return nil
}

func renderHTML(canvas *messages.Canvas, args htmlArgs) error {
	place(canvas, messages.Panel{Label: args.Label, HTML: args.HTML})
	return checkHTML(args.HTML)
}

func place(canvas *messages.Canvas, panel messages.Panel) {
	if i := slices.IndexFunc(canvas.Panels, func(p messages.Panel) bool { return p.Label == panel.Label }); i >= 0 {
		canvas.Panels[i] = panel
	} else {
		canvas.Panels = append(canvas.Panels, panel)
	}
}

func update(canvas *messages.Canvas, args updateArgs) error {
	component := canvas.Find(args.ID)
	if component == nil {
		return fmt.Errorf("there is no component %.80q on the canvas", args.ID)
	}
	if err := decode(args.Props, &component.Props); err != nil {
		return malformed("props must be an object of this component's props", err)
	}
	return nil
}
