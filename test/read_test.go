package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestALongLineIsReadToItsEndInASmallWindow(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, fmt.Sprintf("models:\n  primary: local/small\n  providers:\n    local: {endpoint: %q, context_window: 16384}\n", model.URL)+finances).Start()
	home.Write("notes/one.json", strings.Repeat("x", 28_000)+"the end")
	text := home.Chat("first").Ask(`read_file {"path": "~/notes/one.json"}`).Text
	next := regexp.MustCompile(`offset=1 and skip=(\d+)\.\]$`).FindStringSubmatch(text)
	if next == nil {
		t.Fatalf("no way to go on: %s", text[max(0, len(text)-200):])
	}
	wantTurn(t, home.Chat("second").Ask(`read_file {"path": "~/notes/one.json", "offset": 1, "skip": `+next[1]+`}`), "response", "INTERNAL", "the end")
}
