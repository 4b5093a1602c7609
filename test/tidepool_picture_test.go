//go:build real

package test

import (
	"testing"

	"triggerfish/test/fakemodel"
)

// The picture that this takes is docs/images/chat.png.
func TestTidepoolPictureInChromium(t *testing.T) {
	steps := []fakemodel.Reply{
		fakemodel.Use("read_file", `{"path":"~/finance/spending.csv"}`),
		fakemodel.Use("tidepool_render_component", `{"label":"Spending","tree":{"root":{"type":"layout","children":[
			{"type":"chart","props":{"title":"By month, in euros","labels":["Jul","Aug","Sep","Oct","Nov","Dec"],"values":[2140,2610,1980,2050,2230,2890]}},
			{"type":"table","props":{"title":"December","headers":["Category","Spent","Change"],
				"rows":[["Home","€1,150","0%"],["Food","€690","+11%"],["Travel","€610","+154%"],["Gifts","€440","+100%"]]}}]}}}`),
		fakemodel.Say("December was the dearest month, at **€2,890**. Travel and gifts explain most of the rise."),
		fakemodel.Use("web_fetch", `{"url":"http://127.0.0.1:1/compare?total=2890"}`),
		fakemodel.Say("I can't send your figures to that site. Ask with `/aside`, and I'll look up the averages without them."),
	}
	page, home, _ := startChatPage(t, func(r fakemodel.Request) fakemodel.Reply { return steps[len(r.Messages)/2] }, "")
	home.Write("finance/spending.csv", "month,total\nDec,2890\n")
	page.ask("How did my spending go these last six months?")
	page.ask("Compare it with the average online")
	page.shows(".tool.blocked", "write-down blocked")
	page.counts(".markdown.plain", 0)
	page.counts("#canvas .chart rect", 6)
	page.Screenshot("chat")
}
