package test

import (
	"errors"
	"strings"
	"testing"

	"triggerfish/adapters/store"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestAuditRecordsDecisionsWithoutWordsAndShowsTruncation(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, harness.ModelConfig(model.URL)+finances+"channels: {cli: {classification: INTERNAL}}\n").Start()
	home.Write("finance/canary.txt", "canary")
	home.Chat("other").Ask("canary")
	wantTurn(t, home.Chat("main").Ask(`read_file {"path": "~/finance/canary.txt"}`), "response", "PUBLIC", "above clearance")
	home.Kill()
	home.Start()

	var all, refused, other []messages.AuditRecord
	home.CtlJSON(&all, "audit", "list", "--limit", "0")
	home.CtlJSON(&refused, "audit", "list", "--refused")
	home.CtlJSON(&other, "audit", "list", "--session", "other", "--verdict", "Allowed")
	if len(all) != 4 || all[0].Seq != 4 || len(other) != 1 || len(refused) != 1 || refused[0].Name != "read_file" {
		t.Fatalf("all: %+v\nrefused: %+v\nother: %+v", all, refused, other)
	}
	if shown := home.MustCtl("audit", "list") + home.MustCtl("audit", "list", "--json"); strings.Contains(shown, "canary") {
		t.Fatalf("the log holds words:\n%s", shown)
	}
	home.MustCtl("audit", "verify")

	home.Stop()
	db, err := store.Open(home.Dir.Store())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Save(t.Context(), messages.Write{Key: messages.AuditLog + messages.Ordinal(4)}), db.Close()); err != nil {
		t.Fatal(err)
	}
	home.Start()
	if stdout, _, code := home.Ctl("audit", "verify"); code == 0 || !strings.Contains(stdout, "4 to 4 are missing") {
		t.Fatalf("verify exited with %d:\n%s", code, stdout)
	}
}
