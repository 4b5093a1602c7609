package canvas

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"triggerfish/messages"
)

func FuzzAcceptedTreeSurvivesTheStore(f *testing.F) {
	f.Add([]byte(`{"root":{"type":"layout","children":[{"type":"table","id":"a","props":{"headers":["h"],"rows":[[1]]}}]}}`), []byte(`{"rows":[[true]]}`))
	f.Add([]byte(`{"root":{"type":"chart","id":"a","props":{"type":"PIE","labels":[null],"values":[2]}}}`), []byte(`{"values":[3]}`))
	f.Add([]byte(`{"root":{"type":"form","id":"a","props":{"fields":[{"name":"n","options":[1]}]}}}`), []byte(`{}`))
	f.Fuzz(func(t *testing.T, tree, props []byte) {
		var drawn, loaded messages.Canvas
		if renderComponent(&drawn, componentArgs{Tree: tree}) != nil || update(&drawn, updateArgs{ID: "a", Props: props}) != nil || check(&drawn) != nil {
			return
		}
		stored, err := json.Marshal(drawn)
		if err := errors.Join(err, json.Unmarshal(stored, &loaded), check(&loaded)); err != nil {
			t.Errorf("%s: %v", stored, err)
		}
	})
}

func FuzzAcceptedHTMLLeadsNowhere(f *testing.F) {
	for _, page := range []string{"<p>a <b>b</b><svg><path/></svg>", "<A\fhref=x>", "<abbr><link/rel=x>", "<scrip"} {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		root, err := html.Parse(strings.NewReader(page))
		if err != nil || checkHTML(page) != nil {
			return
		}
		for n := range root.Descendants() {
			if n.Type == html.ElementNode && slices.Contains([]string{"a", "base", "form", "iframe", "link", "object", "script"}, n.Data) {
				t.Errorf("a browser finds <%s>", n.Data)
			}
		}
	})
}
