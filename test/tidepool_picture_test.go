//go:build real

package test

import (
	"fmt"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// The picture that this takes is docs/images/chat.png.
func TestTidepoolPictureInChromium(t *testing.T) {
	steps := []fakemodel.Reply{
		fakemodel.Use("read_file", `{"path":"~/finance/spending.csv"}`),
		fakemodel.Use("tidepool_render_component", `{"label":"Spending","tree":{"root":{"type":"layout","children":[
			{"type":"chart","props":{"title":"By month, in euros","labels":["Jul","Aug","Sep","Oct","Nov","Dec"],"values":[2140,2610,1980,2050,2230,2890]}},
			{"type":"table","props":{"title":"December","headers":["Category","Spent","Change"],
				"rows":[["Home","€1,150","0%"],["Food","€690","+11%"],["Travel","€610","+154%"],["Gifts","€440","+100%"]]}}]}}}`),
		fakemodel.Say("December was your most expensive month, at **€2,890**. Travel and gifts explain most of the rise, and the canvas has the details."),
		fakemodel.Use("write_file", `{"path":"~/notes/team.md","content":"December: €2,890"}`),
		fakemodel.Say("Those notes are INTERNAL, so your figures can't go there. Shall I save the summary in `~/finance` instead?"),
	}
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply { return steps[len(r.Messages)/2] })
	home := harness.New(t, strings.Replace(harness.ModelConfig(model.URL), "fake-model", "demo", 1)+finances).Start()
	page := chatPage{openTidepool(t, home)}
	page.Resize(1240, 720, "light")
	home.Write("finance/spending.csv", "month,total\nDec,2890\n")
	page.ask("How did my spending go these last six months?")
	page.ask("Add a summary to the team notes")
	page.shows(".tool.blocked", "write-down blocked")
	page.counts(".markdown.plain", 0)
	page.counts("#canvas .chart rect", 6)
	// The test's home has a long path, which the picture shortens to ~.
	page.eval(fmt.Sprintf(`for (const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT); texts.nextNode(); )
		texts.currentNode.data = texts.currentNode.data.replaceAll(%q, "~")`, home.Path()))
	page.Screenshot("chat")
}
