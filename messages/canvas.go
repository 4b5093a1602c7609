package messages

import (
	"encoding/json"
	"errors"
	"iter"
)

// GetCanvas reads what a session has drawn.
const GetCanvas Method[SessionRef, Canvas] = "canvas.get"

// Canvas is what a session has drawn in Tidepool. It belongs to that session, and
// so is covered by its label.
type Canvas struct {
	Panels []Panel `json:"panels"`
}

// Panel is a tree of components, or a piece of HTML.
type Panel struct {
	Label string     `json:"label"`
	Root  *Component `json:"root,omitzero"`
	HTML  string     `json:"html,omitzero"`
}

// ComponentType says what a component is.
type ComponentType string

// The types of component.
const (
	Card     ComponentType = "card"
	Grid     ComponentType = "table"
	Chart    ComponentType = "chart"
	Form     ComponentType = "form"
	Image    ComponentType = "image"
	Markdown ComponentType = "markdown"
	Layout   ComponentType = "layout"
)

// Component is one node of a panel.
type Component struct {
	Type     ComponentType `json:"type"`
	ID       string        `json:"id,omitzero"`
	Props    Props         `json:"props"`
	Children []Component   `json:"children,omitzero"`
}

// Props holds the properties of every type of component.
type Props struct {
	Title     string    `json:"title,omitzero"`
	Content   string    `json:"content,omitzero"` // card, markdown
	Headers   []Cell    `json:"headers,omitzero"` // table
	Rows      [][]Cell  `json:"rows,omitzero"`
	Type      string    `json:"type,omitzero"` // chart
	Labels    []Cell    `json:"labels,omitzero"`
	Values    []float64 `json:"values,omitzero"`
	Fields    []Field   `json:"fields,omitzero"` // form
	Src       string    `json:"src,omitzero"`    // image
	Alt       string    `json:"alt,omitzero"`
	Direction string    `json:"direction,omitzero"` // layout
}

// Field is one question of a form.
type Field struct {
	Name     string `json:"name"`
	Label    string `json:"label,omitzero"`
	Type     string `json:"type,omitzero"`
	Options  []Cell `json:"options,omitzero"`
	Value    Cell   `json:"value,omitzero"`
	Required bool   `json:"required,omitzero"`
}

// Cell is text that may be given as any JSON scalar.
type Cell string

// UnmarshalJSON takes a number or a truth value as it is written.
func (c *Cell) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(c))
	case '{', '[':
		return errors.New("a cell, label, option or value is text or a number, not a list or an object")
	}
	*c = Cell(data)
	return nil
}

// Components yields every component of the canvas, parents first.
func (c *Canvas) Components() iter.Seq[*Component] {
	return func(yield func(*Component) bool) {
		for _, panel := range c.Panels {
			if panel.Root != nil && !panel.Root.walk(yield) {
				return
			}
		}
	}
}

func (c *Component) walk(yield func(*Component) bool) bool {
	more := yield(c)
	for i := 0; more && i < len(c.Children); i++ {
		more = c.Children[i].walk(yield)
	}
	return more
}

// Find returns the component with an id, or nil.
func (c *Canvas) Find(id string) *Component {
	for component := range c.Components() {
		if id != "" && component.ID == id {
			return component
		}
	}
	return nil
}
