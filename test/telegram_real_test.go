//go:build real

package test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// emulator runs npm's telegram-test-api on a free loopback port, which it prints.
const emulator = `
const telegram = new (require("telegram-test-api"))({host: "127.0.0.1"});
const server = telegram.webServer.listen(0, "127.0.0.1", () => console.log(server.address().port));`

func startEmulator(t *testing.T) (url string) {
	cmd := exec.CommandContext(t.Context(), "node", "-e", emulator)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	port, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal("telegram-test-api did not start: install it with npm and set NODE_PATH, as .ci/run does")
	}
	return "http://127.0.0.1:" + strings.TrimSpace(port)
}

func TestTelegramEmulator(t *testing.T) {
	t.Parallel()
	url := startEmulator(t)
	post := func(path, body string) []byte {
		response, err := http.Post(url+path, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return answer
	}
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Say("**Got** " + r.LastUser()) })
	harness.New(t, harness.ModelConfig(model.URL)+
		fmt.Sprintf("channels:\n  telegram: {botToken: %q, endpoint: %q, ownerId: 42}\n", telegram.Token, url)).Start()

	for _, step := range []struct{ say, want string }{{"1 < 2", "<b>Got</b> 1 &lt; 2"}, {"/start@TestNameBot", "/new"}} {
		post("/sendMessage", fmt.Sprintf(
			`{"botToken":%q,"text":%q,"date":1,"from":{"id":42,"first_name":"Owner"},"chat":{"id":42,"type":"private"}}`, telegram.Token, step.say))
		harness.Eventually(t, "the answer to "+step.say, func() bool {
			history := post("/getUpdatesHistory", fmt.Sprintf(`{"token":%q}`, telegram.Token))
			return strings.Contains(gjson.GetBytes(history, "result|@reverse|0.message.text").Str, step.want)
		})
	}
}
