//go:build linux

package test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"triggerfish/adapters/sandbox"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func commandHome(t *testing.T, more string) *harness.Home {
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+finances+more)
	home.Write("notes/plan.txt", "the plan")
	home.Write("finance/pay.txt", "184000")
	return home.Start()
}

func commandCall(script, more string) string {
	quoted, _ := json.Marshal(script)
	return fmt.Sprintf(`run_command {"command": %s%s}`, quoted, more)
}

func TestACommandKeepsToItsLevel(t *testing.T) {
	home := commandHome(t, "")
	chat := home.Chat("main")
	pay := "cat " + home.Path("finance/pay.txt")
	wantTurn(t, chat.Ask(commandCall("echo hello > a.txt; "+pay, "")), "response", "PUBLIC", "No such file")
	wantTurn(t, chat.Ask(commandCall("sed -i s/the/a/ plan.txt && cat plan.txt", `, "cwd": "~/notes"`)), "response", "INTERNAL", "a plan")
	wantTurn(t, chat.Ask(commandCall(pay, `, "level": "RESTRICTED"`)), "response", "RESTRICTED", "184000")
	wantTurn(t, chat.Ask(commandCall(pay+" > ../public/a.txt; cat ../public/a.txt", "")), "response", "RESTRICTED", "Read-only file system\nhello")
	wantTurn(t, chat.Ask(commandCall("cat "+home.Dir.GatewayToken(), "")), "response", "RESTRICTED", "No such file")
	wantTurn(t, chat.Ask(commandCall("true", `, "network": true`)), "response", "RESTRICTED", "write-down blocked")
}

func TestALowerCommandLearnsNothingOfAHigherWorkspace(t *testing.T) {
	home := commandHome(t, "")
	low, high := home.Chat("low"), home.Chat("high")
	dir := home.Dir.Join("workspaces", "main", "restricted")
	probe := commandCall("d="+dir+"; echo \"<$(readlink $d/link),$(stat -c %s $d/size 2>&-),$(test -e $d/184000 && echo name)>\"", "")
	plant := "pay=$(cat " + home.Path("finance/pay.txt") + "); ln -s $pay link && truncate -s $pay size && mkdir $pay"
	wantTurn(t, high.Ask(commandCall(plant, `, "level": "RESTRICTED"`)), "response", "RESTRICTED", "status 0")
	wantTurn(t, high.Ask(probe), "response", "RESTRICTED", "<184000,184000,name>")
	wantTurn(t, low.Ask(probe), "response", "PUBLIC", "<,,>")
}

func TestACommandsNetworkFollowsTheAddressRules(t *testing.T) {
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "a page") })
	open, private := httptest.NewServer(page), httptest.NewServer(page)
	defer open.Close()
	defer private.Close()
	home := commandHome(t, fmt.Sprintf("web: {domains: {allow_private: [%q]}}\n", open.Listener.Addr()))
	wantTurn(t, home.Chat("one").Ask(commandCall("curl -sp "+private.URL, `, "network": true`)), "response", "PUBLIC", "allow_private")
	wantTurn(t, home.Chat("two").Ask(commandCall("curl -s "+open.URL+" | tee page", `, "network": true`)), "response", "PUBLIC", "a page")
	// What it saved is hidden from a command elsewhere. One that can see it has to ask.
	saved := home.Dir.Join("workspaces", "main", "public", "page")
	wantTurn(t, home.Chat("apart").Ask(commandCall("cat "+saved, `, "cwd": "~/notes"`)), "response", "INTERNAL", "No such file")
	chat := home.Chat("three")
	chat.Send(commandCall("true", `, "network": true`))
	chat.Until("confirm_prompt")
}

func TestACommandEndsWithAKilledDaemonAndLeavesItsMark(t *testing.T) {
	home := commandHome(t, "")
	home.Chat("main").Send(commandCall("setsid sleep 60 & echo $! > pid; wait", `, "network": true`))
	var pid []byte
	harness.Eventually(t, "the command starts", func() bool {
		pid, _ = os.ReadFile(home.Dir.Join("workspaces", "main", "public", "pid"))
		return len(pid) > 0
	})
	home.Kill()
	harness.Eventually(t, "the command ends", func() bool {
		_, err := os.Readlink("/proc/" + strings.TrimSpace(string(pid)) + "/cwd")
		return err != nil
	})
	chat := home.Start().Chat("other")
	chat.Send(`read_file {"path": "pid"}`)
	if !chat.Until("taint_changed").Untrusted {
		t.Error("what the command wrote is trusted")
	}
}
