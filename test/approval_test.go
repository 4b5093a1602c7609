package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const approvalWrite = `write_file {"path":"~/elsewhere.txt","content":"hello"}`

func approvalHome(t *testing.T, settings string) (*harness.Home, *fakemodel.Server) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(r.LastUser(), "[calls read_file]") { // a transcript to summarise
			return fakemodel.Say("They read the pay.")
		}
		return obedient(r)
	})
	return harness.New(t, harness.ModelConfig(model.URL)+finances+settings).Start(), model
}

func approvalAnswer(chat *harness.Chat, prompt harness.Frame, approved bool) {
	chat.SendRaw(fmt.Sprintf(`{"type":"confirm_prompt_response","nonce":%q,"approved":%v}`, prompt.Nonce, approved))
}

func approvalPrompt(chat *harness.Chat, call string) harness.Frame {
	chat.Send(call)
	return chat.Until("confirm_prompt")
}

func approvalsWaiting(home *harness.Home) (waiting []messages.Approval) {
	home.CtlJSON(&waiting, "approvals", "list")
	return waiting
}

// approval is a contract case: the call arrives exactly, and only the owner's word runs it, once.
func (c *contract) approval() {
	c.needs(!c.facts.Direct, "owner")
	const args = `{"path":"~/notes/out.txt","content":"<b>&amp; *a* _b_ ~c~ \\n [d](http://e.example) <@U1> @everyone ` + "`f`" + `"}`
	c.policy = "tool_approval: [write_file]\n"
	c.start(func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) == 0 {
			return fakemodel.Use("write_file", args)
		}
		return obedient(r)
	})
	prompt := c.ask(c.fromOwner("write it"), "/approve ")
	if !strings.Contains(prompt.Text, "write_file "+args) || prompt.Pings || prompt.Previews {
		c.Fatalf("the prompt is %+v", prompt)
	}
	id := approvalsWaiting(c.home)[0].ID
	approve := func(person string) { c.fake.Say(fakechat.Incoming{From: person, Text: "/approve " + id}) }
	presser, hasButtons := c.fake.(fakechat.Presser)
	if hasButtons {
		approve = func(person string) { presser.Press(person, prompt, "Approve") }
	}
	approve(c.friend)
	c.await(0, c.friend, "only the owner")
	if len(approvalsWaiting(c.home)) != 1 {
		c.Fatal("a guest's word closed the approval")
	}
	approve(c.owner)
	c.await(0, c.owner, "Wrote")
	if hasButtons && c.facts.Name != "slack" {
		harness.Eventually(c, "the buttons to go", func() bool { return len(c.await(0, c.owner, "/approve ").Buttons) == 0 })
	}
	approve(c.owner)
	c.await(0, c.owner, "no such approval")
	if calls := len(c.model.Requests()); calls != 2 {
		c.Fatalf("%d model calls, want 2", calls)
	}
}

func TestAnApprovalSurvivesAKill(t *testing.T) {
	home, _ := approvalHome(t, "")
	asked := approvalPrompt(home.Chat("main"), approvalWrite)
	home.Kill()
	chat := home.Start().Chat("main")
	again := chat.Until("confirm_prompt")
	if _, err := os.Stat(home.Path("elsewhere.txt")); err == nil || again.Nonce != asked.Nonce || again.Message != asked.Message {
		t.Fatalf("asked %+v, then %+v; the file: %v", asked, again, err)
	}
	approvalAnswer(chat, again, true)
	if closed := chat.Until("confirm_closed"); closed.Nonce != asked.Nonce {
		t.Fatalf("closed %+v", closed)
	}
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "Wrote")
	approvalAnswer(chat, again, true)
	wantTurn(t, chat.Finish(), "error", "PUBLIC", "no such approval")
	if got := home.Read("elsewhere.txt"); got != "hello" {
		t.Fatalf("the file holds %q", got)
	}
}

func TestAskWithoutATerminalWaitsForTheApprovalsVerb(t *testing.T) {
	home, _ := approvalHome(t, "")
	for verb, want := range map[string]string{"deny": "the owner said no", "approve": "Wrote"} {
		var out strings.Builder
		ask := home.Command(harness.Deadline(t), "tfctl", "ask", approvalWrite)
		ask.Stdout, ask.Stderr = &out, &out
		if err := ask.Start(); err != nil {
			t.Fatal(err)
		}
		harness.Eventually(t, "a prompt", func() bool { return strings.Contains(home.MustCtl("approvals", "list"), approvalWrite) })
		id := approvalsWaiting(home)[0].ID
		home.MustCtl("approvals", verb, id)
		if err := ask.Wait(); err != nil || !strings.Contains(out.String(), "tfctl approvals approve "+id) || !strings.Contains(out.String(), want) {
			t.Fatalf("%s: %v\n%s", verb, err, &out)
		}
	}
}

func TestAGuestsCallIsPutToTheOwner(t *testing.T) {
	fake := telegram.Start(t)
	c := &contract{T: t, fake: fake, owner: fake.Facts().People[0], friend: fake.Facts().People[1]}
	home, _ := approvalHome(t, fmt.Sprintf("tool_approval: [read_file]\nchannels:\n  telegram: {%s, ownerId: %s, user_classifications: {%q: INTERNAL}}\n",
		fake.Settings(), c.owner, c.friend))
	home.Write("notes/plan.txt", "the plan")
	fake.Say(fakechat.Incoming{From: c.friend, Text: `read_file {"path":"~/notes/plan.txt"}`})
	fake.Press(c.owner, c.await(0, c.owner, "/approve "), "Approve")
	c.await(0, c.friend, "the plan")
	for _, sent := range fake.Record().Sent() {
		if sent.To == c.friend && (strings.Contains(sent.Text, "/approve") || len(sent.Buttons) > 0) {
			t.Errorf("the guest was asked: %+v", sent)
		}
	}
}

func TestALinkSwappedWhileAnApprovalWaitsIsNotFollowed(t *testing.T) {
	home, _ := approvalHome(t, "")
	other := filepath.Dir(home.Write("other/keep", ""))
	for _, level := range []string{"PUBLIC", "CONFIDENTIAL"} { // at the first, where the link leads is not the session's to see
		chat := home.Chat(strings.ToLower(level))
		chat.Ask("/classify " + level)
		prompt := approvalPrompt(chat, fmt.Sprintf(`write_file {"path":%q,"content":"x"}`, home.Path(level, "a.txt")))
		if err := os.Symlink(other, home.Path(level)); err != nil {
			t.Skip(err)
		}
		approvalAnswer(chat, prompt, true)
		approvalAnswer(chat, chat.Until("confirm_prompt"), false)
		wantTurn(t, chat.Finish(), "response", level, "not run")
	}
	if _, err := os.Stat(filepath.Join(other, "a.txt")); err == nil {
		t.Fatal("the write followed the link")
	}
}

func TestFloorsAndToolApproval(t *testing.T) {
	home, _ := approvalHome(t, "tools: {floors: {list_directory: INTERNAL}}\ntool_approval: [write_file]\nallow_untrusted: [write_file]\n")
	chat := home.Chat("main")
	approvalAnswer(chat, approvalPrompt(chat, `write_file {"path":"a.txt","content":"x"}`), true)
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "Wrote")
	wantTurn(t, chat.Ask(`list_directory {"path":"."}`), "response", "INTERNAL", "result:")
}

func TestAllowUntrustedGrantsOnlyItsTargets(t *testing.T) {
	home, _ := approvalHome(t, `allow_untrusted: ["write_file:~/notes/inbox/**", "write_file:~/elsewhere.txt"]`+"\n")
	chat := home.Chat("main")
	const outsideTheGrant = `write_file {"path":"~/notes/a.txt","content":"x"}`
	wantTurn(t, chat.Ask(outsideTheGrant), "response", "PUBLIC", "Wrote")
	chat.SendRaw(`{"type":"message","content":"read this","quoted":"an outsider's words"}`)
	chat.Finish()
	wantTurn(t, chat.Ask(`write_file {"path":"~/notes/inbox/a.txt","content":"x"}`), "response", "PUBLIC", "Wrote")
	for _, call := range []string{outsideTheGrant, approvalWrite} {
		approvalAnswer(chat, approvalPrompt(chat, call), false)
		wantTurn(t, chat.Finish(), "response", "PUBLIC", "the owner said no")
	}
}

func TestAsideRewindAndCompact(t *testing.T) {
	home, model := approvalHome(t, "")
	home.Write("finance/pay.txt", "184000")
	chat := home.Chat("main")
	wantSeen := func(part string, want bool) {
		t.Helper()
		requests := model.Requests()
		if last := fmt.Sprint(requests[len(requests)-1].Messages); strings.Contains(last, part) != want {
			t.Fatalf("want %q there: %v, in %s", part, want, last)
		}
	}
	chat.Ask("first words")
	wantTurn(t, chat.Ask(`read_file {"path":"~/finance/pay.txt"}`), "response", "RESTRICTED", "184000")
	if turn := chat.Ask("/aside the weather"); turn.Text != "heard: the weather" {
		t.Fatalf("the aside ended in %+v", turn)
	}
	wantSeen("184000", false)
	wantTurn(t, chat.Ask("/compact"), "response", "RESTRICTED", "Compacted")
	wantTurn(t, chat.Ask("go on"), "response", "RESTRICTED", "heard")
	wantSeen("A summary of this conversation", true)
	wantTurn(t, chat.Ask("/rewind"), "response", "PUBLIC", "Went back")
	chat.Ask("again")
	wantSeen("first words", true)
	wantSeen("184000", false)
}
