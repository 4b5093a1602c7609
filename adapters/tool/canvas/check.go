package canvas

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"triggerfish/messages"
)

// The bounds of a canvas.
const (
	maxPanels     = 32
	maxComponents = 1000
	maxDepth      = 16
	maxCells      = 50_000 // of a table
	maxPoints     = 2000   // of a chart
	maxFields     = 100
	maxCallBytes  = 1 << 20
	maxBytes      = 8 << 20 // with its images
)

// outwardTag finds the elements that could reach another host in spite of the
// page's policy, such as by a hint to connect early. HTML has no other spelling
// for a tag's name, so no parser can be made to disagree with this.
var outwardTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:a|area|base|embed|form|i?frame|link|object|script)[\s/>]|http-equiv`)
})

func checkHTML(html string) error {
	if len(html) > maxCallBytes || strings.TrimSpace(html) == "" {
		return fmt.Errorf("html must hold something, and at most %d bytes", maxCallBytes)
	}
	if found := outwardTag().FindString(html); found != "" {
		return fmt.Errorf("the HTML has %q, and the canvas takes no scripts, links, forms or frames. Put a link in a markdown component, and a form in a form component", found)
	}
	return nil
}

func decode[T any](data []byte, into *T) error {
	if len(data) > maxCallBytes {
		return fmt.Errorf("it is larger than %d bytes", maxCallBytes)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func malformed(rule string, err error) error {
	if err == nil {
		return errors.New(rule)
	}
	return fmt.Errorf("%s: %.300s", rule, err.Error())
}

func check(canvas *messages.Canvas) error {
	if len(canvas.Panels) > maxPanels {
		return fmt.Errorf("the canvas holds %d panels: replace one, or clear it", maxPanels)
	}
	count, ids := 0, map[string]bool{}
	for component := range canvas.Components() {
		if count++; count > maxComponents {
			return fmt.Errorf("the canvas holds up to %d components", maxComponents)
		}
		if component.ID != "" && ids[component.ID] {
			return fmt.Errorf("the id %.80q is used twice on the canvas", component.ID)
		}
		ids[component.ID] = true
		if err := checkComponent(component); err != nil {
			return fmt.Errorf("the %.20s %.80q: %w", component.Type, component.ID, err)
		}
	}
	if slices.ContainsFunc(canvas.Panels, func(p messages.Panel) bool { return p.Root != nil && depth(p.Root) > maxDepth }) {
		return fmt.Errorf("the tree is more than %d deep", maxDepth)
	}
	return nil
}

func depth(component *messages.Component) (deepest int) {
	for i := range component.Children {
		deepest = max(deepest, depth(&component.Children[i]))
	}
	return deepest + 1
}

func checkComponent(c *messages.Component) error {
	if len(c.Children) > 0 && c.Type != messages.Card && c.Type != messages.Layout {
		return errors.New("only a card or a layout takes children")
	}
	switch c.Type {
	case messages.Card, messages.Markdown, messages.Image:
		return nil
	case messages.Layout:
		return oneOf("direction", &c.Props.Direction, "column", "row")
	case messages.Grid:
		return checkTable(&c.Props)
	case messages.Chart:
		return checkChart(&c.Props)
	case messages.Form:
		return checkForm(c)
	}
	return errors.New("type must be card, table, chart, form, image, markdown or layout")
}

// oneOf checks a word, and gives an empty one the first choice.
func oneOf(name string, word *string, choices ...string) error {
	if *word = strings.ToLower(*word); *word == "" {
		*word = choices[0]
	}
	if !slices.Contains(choices, *word) {
		return fmt.Errorf("%s must be one of %s", name, strings.Join(choices, ", "))
	}
	return nil
}

func checkTable(p *messages.Props) error {
	if len(p.Headers) == 0 || len(p.Headers)*(len(p.Rows)+1) > maxCells {
		return fmt.Errorf("it needs headers, and holds up to %d cells", maxCells)
	}
	if i := slices.IndexFunc(p.Rows, func(row []messages.Cell) bool { return len(row) != len(p.Headers) }); i >= 0 {
		return fmt.Errorf("row %d has %d cells under %d headers", i+1, len(p.Rows[i]), len(p.Headers))
	}
	return nil
}

func checkChart(p *messages.Props) error {
	if len(p.Values) == 0 || len(p.Values) > maxPoints || len(p.Labels) != len(p.Values) {
		return fmt.Errorf("it needs 1 to %d values, with a label for each; it has %d values and %d labels", maxPoints, len(p.Values), len(p.Labels))
	}
	err := oneOf("props.type", &p.Type, "bar", "line", "pie")
	if p.Type == "pie" && (slices.Min(p.Values) < 0 || slices.Max(p.Values) == 0) {
		return errors.New("a pie needs a value above zero, and none below")
	}
	return err
}

func checkForm(form *messages.Component) error {
	fields := form.Props.Fields
	if form.ID == "" || len(fields) == 0 || len(fields) > maxFields {
		return fmt.Errorf("it needs an id, and 1 to %d fields", maxFields)
	}
	for i := range fields {
		field := &fields[i]
		if field.Name == "" || slices.ContainsFunc(fields[:i], func(f messages.Field) bool { return f.Name == field.Name }) {
			return fmt.Errorf("field %d needs a name of its own", i+1)
		}
		if field.Type == "" && len(field.Options) > 0 {
			field.Type = "select"
		}
		if err := oneOf("a field's type", &field.Type, "text", "textarea", "number", "date", "time", "email", "checkbox", "select"); err != nil {
			return err
		}
		if (field.Type == "select") != (len(field.Options) > 0) {
			return fmt.Errorf("field %d: a select needs options, and no other type takes them", i+1)
		}
	}
	return nil
}
