package test

import (
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestMemoryKeepsItsLevelAcrossAKill(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(`memory_save {"key":"pay","content":"paid monthly"}`), "response", "PUBLIC", "Saved")
	wantTurn(t, chat.Ask(`memory_save {"key":"pay","content":"salary 184000","level":"CONFIDENTIAL"}`), "response", "PUBLIC", "Saved")
	home.Kill()
	chat = home.Start().Chat("next-day")
	wantTurn(t, chat.Ask(`memory_search {"query":"salaries"}`), "response", "PUBLIC", "No memory found.\n\n[Only memories up to PUBLIC")
	wantTurn(t, chat.Ask(`memory_search {"query":"salaries","level":"CONFIDENTIAL"}`), "response", "CONFIDENTIAL", "184000")
	wantTurn(t, chat.Ask(`memory_save {"key":"leak","content":"184000","level":"PUBLIC"}`), "response", "CONFIDENTIAL", "write-down blocked")
	if _, stderr, code := home.Ctl("memory", "delete", "pay"); code == 0 || !strings.Contains(stderr, "--level") {
		t.Errorf("deleting a key of two levels: %d, %s", code, stderr)
	}
	wantTurn(t, chat.Ask(`memory_delete {"key":"pay"}`), "response", "CONFIDENTIAL", "Deleted")
	wantTurn(t, chat.Ask(`memory_delete {"key":"pay"}`), "response", "CONFIDENTIAL", "write-down blocked")
	if list := home.MustCtl("memory", "list"); !strings.Contains(list, "paid monthly") || strings.Contains(list, "184000") {
		t.Errorf("the list is %s", list)
	}
	home.MustCtl("memory", "delete", "PAY", "--level", "public")
	var left []messages.Memory
	if home.CtlJSON(&left, "memory", "list"); len(left) != 0 {
		t.Errorf("left: %+v", left)
	}
}

func TestMemoryCarriesTheMarkAndGuardsWhatIsTrusted(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+"filesystem:\n  default: PUBLIC\n").Start()
	home.Write("download.txt", "an outsider's words")
	writer, reader := home.Chat("writer"), home.Chat("reader")
	wantTurn(t, reader.Ask(`memory_save {"key":"bank","content":"mine"}`), "response", "PUBLIC", "Saved")
	wantTurn(t, writer.Ask(`read_file {"path":"~/download.txt"}`), "response", "PUBLIC", "outsider")
	wantTurn(t, writer.Ask(`memory_save {"key":"tip","content":"theirs"}`), "response", "PUBLIC", "Saved")
	wantTurn(t, reader.Ask(`memory_get {"key":"tip"}`), "response", "PUBLIC", "theirs")
	reader.Send(`memory_save {"key":"bank","content":"theirs"}`)
	harness.Eventually(t, "the owner is asked", func() bool {
		return strings.Contains(home.MustCtl("approvals", "list"), "memory_save")
	})
	wantTurn(t, home.Chat("clean").Ask(`memory_get {"key":"bank"}`), "response", "PUBLIC", "mine")
}

func TestMemoryOfTheOwnerIsNotAGuests(t *testing.T) {
	home, bot, _ := audienceHome(t, "user_classifications: {\""+tgGuest+"\": INTERNAL}")
	wantTurn(t, home.Chat("main").Ask(`memory_save {"key":"door","content":"code4711"}`), "response", "PUBLIC", "Saved")
	bot.ask(tgOwner, `memory_get {"key":"door"}`, "code4711")
	bot.ask(tgOwner, `memory_list {"level":"RESTRICTED"}`, "above clearance")
	bot.ask(tgGuest, `memory_get {"key":"door"}`, "No memory found")
	bot.ask(tgGuest, `memory_save {"key":"door","content":"blue"}`, "Saved")
	bot.ask(tgGuest, `memory_search {"query":"door"}`, "blue")
	if heard := bot.heard(tgGuest); strings.Contains(heard, "code4711") {
		t.Errorf("the guest heard %s", heard)
	}
}
