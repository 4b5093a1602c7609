package test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"triggerfish/adapters/gateway/client"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const (
	drawForm = `tidepool_render_component {"label":"Trip","tree":{"root":{"type":"card","id":"top","props":{"title":"Trip"},"children":[` +
		`{"type":"form","id":"trip","props":{"fields":[{"name":"city","options":["Lyon","Oslo"],"required":true},{"name":"nights","type":"number"}]}}]}}}`
	onePixel = "GIF89a\x01\x00\x01\x00\x00\x00\x00;"
)

// call runs one method of the gateway.
func call[P, R any](t testing.TB, home *harness.Home, method messages.Method[P, R], params P) R {
	t.Helper()
	daemon, err := client.Dial(harness.Deadline(t), home.Dir)
	check(t, err)
	defer daemon.Close()
	result, err := client.Call(harness.Deadline(t), daemon, method, params)
	check(t, err)
	return result
}

func canvasOf(t *testing.T, home *harness.Home) string {
	t.Helper()
	text, err := json.Marshal(call(t, home, messages.GetCanvas, messages.SessionRef{Session: "main:cli:main"}))
	check(t, err)
	return string(text)
}

func TestTheCanvasBelongsToItsSession(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, harness.ModelConfig(model.URL)).Start()
	wantTurn(t, home.Chat("plain").Ask(drawForm), "response", "PUBLIC", "there is no tool")
	chat := home.ChatAt("session=main&canvas")
	chat.Ask("/classify CONFIDENTIAL")
	wantTurn(t, chat.Ask(drawForm), "response", "CONFIDENTIAL", "shows it")
	wantTurn(t, chat.Ask(`tidepool_update {"component_id":"top","props":{"content":"Where to?"}}`), "response", "CONFIDENTIAL", "shows it")
	wantTurn(t, chat.Ask(`/aside tidepool_update {"component_id":"top","props":{}}`), "response", "PUBLIC", "there is no component")

	home.Kill()
	chat = home.Start().ChatAt("session=main&canvas")
	if drawn := canvasOf(t, home); !strings.Contains(drawn, `"title":"Trip","content":"Where to?"`) {
		t.Fatalf("after a kill the canvas is %s", drawn)
	}
	for values, want := range map[string]string{`{}`: "needs an answer", `{"city":"Rome"}`: "not an option"} {
		chat.SendRaw(`{"type":"form","form":"trip","values":` + values + `}`)
		wantTurn(t, chat.Finish(), "error", "CONFIDENTIAL", want)
	}
	const answers = `{"type":"form","form":"trip","values":{"city":"Oslo","nights":3}}`
	chat.SendRaw(answers)
	chat.Finish()
	if heard := model.Requests()[len(model.Requests())-1].LastUser(); !strings.Contains(heard, "city: \"Oslo\"\nnights: \"3\"") {
		t.Fatalf("the model heard %q", heard)
	}

	chat.Ask("/new")
	chat.SendRaw(answers)
	wantTurn(t, chat.Finish(), "error", "PUBLIC", "no longer on the canvas")
	if drawn := canvasOf(t, home); drawn != `{"panels":[]}` {
		t.Fatalf("a clean session has the canvas %s", drawn)
	}
}

func TestABadCanvasIsAnErrorForTheModel(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	chat := home.ChatAt("session=main&canvas")
	chat.Ask(drawForm)
	before := canvasOf(t, home)
	root := func(node string) string {
		return `tidepool_render_component {"label":"x","tree":{"root":` + node + `}}`
	}
	html := func(text string) string { return fmt.Sprintf(`tidepool_render_html {"label":"x","html":%q}`, text) }
	for _, row := range [][2]string{
		{`tidepool_render_component {"label":"x","tree":[1]}`, "tree must be"},
		{root(`{"type":"video"}`), "type must be"},
		{root(`{"type":"card","props":{"onclick":"x"}}`), "onclick"},
		{root(`{"type":"card","id":"top"}`), "used twice"},
		{root(`{"type":"table","props":{"headers":["a","b"],"rows":[[1]]}}`), "row 1 has 1 cells"},
		{root(`{"type":"chart","props":{"type":"pie","labels":["a"],"values":[-1]}}`), "a pie needs"},
		{root(`{"type":"image","props":{"src":"https://example.com/a.png"}}`), "nothing from the web"},
		{root(strings.Repeat(`{"type":"layout","children":[`, 17) + strings.Repeat(`]}`, 17)), "more than 16 deep"},
		{root(`{"type":"layout","children":[` + strings.Join(slices.Repeat([]string{`{"type":"card"}`}, 1000), ",") + `]}`), "up to 1000 components"},
		{`tidepool_update {"component_id":"trip","props":{"fields":[]}}`, "1 to 100 fields"},
		{html(`<SCRIPT>1</SCRIPT>`), "no scripts"},
		{html(`<link/rel=dns-prefetch href=//example.com>`), "no scripts"},
	} {
		if turn := chat.Ask(row[0]); !strings.Contains(turn.Text, row[1]) {
			t.Errorf("%.90s gave %.200q, want %q", row[0], turn.Text, row[1])
		}
	}
	if after := canvasOf(t, home); after != before {
		t.Errorf("the canvas changed to %s", after)
	}
}

func TestAnImageOnTheCanvasPassesTheGate(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+
		"channels: {cli: {classification: CONFIDENTIAL}}\nfilesystem: {paths: {\"~/vault/**\": RESTRICTED}}\n").Start()
	home.Write("vault/a.gif", onePixel)
	home.Write("b.gif", onePixel)
	chat := home.ChatAt("session=main&canvas")
	const show = `tidepool_render_component {"label":"x","tree":{"root":{"type":"image","props":{"src":%q}}}}`
	wantTurn(t, chat.Ask(fmt.Sprintf(show, "~/vault/a.gif")), "response", "PUBLIC", "above clearance")
	if drawn := canvasOf(t, home); drawn != `{"panels":[]}` {
		t.Errorf("a refused image left the canvas as %s", drawn)
	}
	wantTurn(t, chat.Ask(fmt.Sprintf(show, "~/missing.gif")), "response", "CONFIDENTIAL", "error")
	chat.Ask("/new")
	wantTurn(t, chat.Ask(fmt.Sprintf(show, "~/b.gif")), "response", "CONFIDENTIAL", "shows it")
	if drawn := canvasOf(t, home); !strings.Contains(drawn, "data:image/gif;base64,"+base64.StdEncoding.EncodeToString([]byte(onePixel))) {
		t.Errorf("the canvas is %s", drawn)
	}
}

func TestWhatWasDrawnAtALevelReachesNoLowerSession(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "stall" {
			return fakemodel.Reply{Text: "On", Stall: true}
		}
		return obedient(r)
	}).URL)+finances).Start()
	readPay := fmt.Sprintf(`read_file {"path":%q}`, home.Write("finance/pay.txt", "9000"))
	chat := home.ChatAt("session=main&canvas")
	chat.Ask("hello")
	chat.Ask(readPay)
	chat.Ask(drawForm)
	chat.Ask("/rewind")
	wantTurn(t, chat.Ask(`tidepool_update {"component_id":"top","props":{}}`), "response", "PUBLIC", "there is no component")

	// The form's own words, queued behind a /new, take their label along.
	chat.Ask(readPay)
	chat.Ask(drawForm)
	chat.Send("stall")
	chat.Until("response_chunk")
	for _, frame := range []string{`{"type":"clear"}`, `{"type":"form","form":"trip","values":{"city":"Oslo"}}`} {
		chat.SendRaw(frame)
		chat.Until("accepted")
	}
	chat.SendRaw(`{"type":"cancel"}`)
	chat.Until("cancelled")
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "")
	wantTurn(t, chat.Finish(), "response", "RESTRICTED", "Oslo")
}
