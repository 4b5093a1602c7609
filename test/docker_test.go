//go:build linux

package test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"triggerfish/test/harness"
)

// fakeDocker keeps each image as a file that says whether its daemon comes up.
const fakeDocker = `#!/bin/sh
echo "$*" >> ~/orders
case $* in
"pull "* | "build "* | "compose pull" | "compose build --pull") cp ~/published ~/image ;;
create*) echo c0ffee ;;
cp*) cp "$DEPLOY/compose.yaml" "$DEPLOY/triggerfish" "$3" ;;
"tag triggerfish:previous "*) cp ~/previous ~/image ;;
tag*) cp ~/image ~/previous ;;
"compose up"*) [ -f compose.yaml ] && cp ~/image ~/running ;;
"compose stop" | "compose down") rm -f ~/running ;;
"compose exec"*) grep -qs good ~/running ;;
esac
`

func TestDockerWrapper(t *testing.T) {
	t.Parallel()
	h := harness.New(t, "")
	mustRun(t, exec.Command("install", "-Dm755", h.Write("docker.sh", fakeDocker), h.Path("fake/docker")))
	h.Env = append(h.Env, "PATH="+h.Path("fake")+":"+os.Getenv("PATH"), "PREFIX="+h.Path("my opt"), "DEPLOY="+inRepository("deploy/docker"), "TRIGGERFISH_WAIT=0")
	// run returns what was printed, and then what docker was told.
	run := func(code int, script string, args ...string) string {
		t.Helper()
		h.Write("orders", "")
		cmd := exec.Command("sh", append([]string{script}, args...)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = h.Path(), h.Env, &syscall.SysProcAttr{Setsid: true}
		return wantExit(t, code, cmd) + h.Read("orders")
	}
	install, wrapper := inRepository("deploy/docker/install.sh"), h.Path("my opt/bin/triggerfish")
	wantPrinted(t, run(1, install), "say where the image comes from")
	wantPrinted(t, run(1, install, "example.com/triggerfish"), "cannot get the image")
	h.Write("published", "good 1")
	wantPrinted(t, run(0, install, "example.com/triggerfish"), "pull example.com/triggerfish", "triggerfish dive")
	wantPrinted(t, run(0, wrapper, "dive", "--yes"), "run --rm -T --entrypoint tfctl triggerfish dive --yes\ncompose up -d")
	wantPrinted(t, run(0, wrapper, "stop")+run(0, wrapper, "ask", "hello"), "compose up", "exec -T triggerfish tfctl ask hello")
	wantPrinted(t, run(0, wrapper, "tidepool"), "tfctl tidepool url")

	h.Write("published", "good 2")
	wantPrinted(t, run(0, wrapper, "update"), "compose pull", "Updated, and running")
	h.Write("published", "bad 3")
	wantPrinted(t, run(1, wrapper, "update")+h.Read("running"), "compose logs", "went back", "good 2")
	check(t, os.Remove(h.Path("published")))
	wantPrinted(t, run(1, wrapper, "update")+h.Read("running"), "Nothing was changed", "good 2")

	if said := run(0, wrapper, "uninstall"); !strings.Contains(said, "Kept the data") || strings.Contains(h.Read("orders"), "volume") {
		t.Errorf("with nobody to ask:\n%s", said)
	}
	h.Write("published", "good 4")
	wantPrinted(t, run(0, install, harness.Root())+run(0, wrapper, "update"), "build -f "+inRepository("deploy/docker/Dockerfile"), "compose build --pull")
	wantPrinted(t, run(0, wrapper, "uninstall", "--delete-data"), "compose down\nvolume rm triggerfish-data")
	wantEntries(t, h.Path("my opt/bin"))
	wantEntries(t, h.Path(".config"))
}
