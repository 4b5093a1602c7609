//go:build linux && real

package test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestInstallScriptsPassShellcheck(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("sh", "-c", "shellcheck scripts/*.sh deploy/docker/install.sh deploy/docker/triggerfish")
	cmd.Dir = harness.Root()
	mustRun(t, cmd)
}

// A user namespace stands in for another account, which would have to compile every dependency afresh.
func TestInstallAndUpdateFromGit(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	origin := h.Path("the origin.git")
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"--git-dir", origin, "--work-tree", harness.Root(), "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = harness.Root(), h.Env
		mustRun(t, cmd)
	}
	publish := func(version string) {
		git("add", ".")
		git("commit", "--allow-empty", "-m", version)
		git("tag", version)
	}
	git("init")
	publish("v1")

	h.Env = append(h.Env, "PREFIX="+h.Path("opt"), "XDG_CACHE_HOME="+inRepository("bin/test-cache"))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		h.Env = append(h.Env, name+"="+strings.TrimSpace(mustRun(t, exec.Command("go", "env", name))))
	}
	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = h.Path(), h.Env, asUser(1000)
		return mustRun(t, cmd)
	}
	tfctl := h.Path("opt/bin/tfctl")
	wantPrinted(t, run(inRepository("scripts/install.sh"), "file://"+origin), "Installed Triggerfish v1")
	wantPrinted(t, run(tfctl, "ask", "hello"), "You said hello")
	publish("v2")
	wantPrinted(t, run(tfctl, "update"), "Updated from v1 to v2") // the build knows its source
	wantPrinted(t, run(tfctl, "status", "--json")+run(tfctl, "sessions", "history"), `"version": "v2"`, "You said hello")
	run(tfctl, "uninstall", "--delete-data")
	wantEntries(t, h.Path("opt/bin"))
	wantEntries(t, string(h.Dir))
	wantEntries(t, inRepository("bin/test-cache"))
}

func TestInstallInAnEmptyRoot(t *testing.T) {
	t.Parallel()
	root, programs := t.TempDir(), secondVersion(t)
	for _, folder := range []string{"usr/local/bin", "data", "tmp", "home/nonroot"} {
		check(t, os.MkdirAll(filepath.Join(root, folder), 0o700))
	}
	mustRun(t, exec.Command("cp", programs+"/tfctl", programs+"/triggerfishd", root+"/usr/local/bin"))
	mustRun(t, exec.Command("cp", "--parents", "/etc/ssl/certs/ca-certificates.crt", root))
	dockerfile, err := os.ReadFile(inRepository("deploy/docker/Dockerfile"))
	check(t, err)
	env := strings.Fields(string(regexp.MustCompile(`(?m)^ENV (.*)`).FindSubmatch(dockerfile)[1]))
	inside := func(program string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(harness.Deadline(t), "/usr/local/bin/"+program, args...)
		cmd.Env = append([]string{"PATH=/usr/local/bin", "TZ=Europe/Paris", "TRIGGERFISH_TIDEPOOL_HOST=127.0.0.2"}, env...)
		cmd.Dir, cmd.SysProcAttr = "/", asUser(65532)
		cmd.SysProcAttr.Chroot = root
		return cmd
	}
	wantPrinted(t, wantExit(t, 1, inside("triggerfishd")), "no config", "triggerfish dive", "-v ./triggerfish.yaml:/data/triggerfish.yaml")
	wantExit(t, 1, inside("tfctl", "status")) // the health check

	settings := harness.ModelConfig(fakemodel.Start(t, parrot).URL) + "gateway: {port: 0}\nscheduler: {timezone: Asia/Tokyo}\n"
	check(t, os.WriteFile(root+"/data/triggerfish.yaml", []byte(settings), 0o600))
	mustRun(t, inside("tfctl", "config", "set", "models.providers.fake.apiKey", "sk-test"))
	daemon := inside("triggerfishd")
	check(t, daemon.Start())
	harness.Eventually(t, "the health check", func() bool { return inside("tfctl", "status").Run() == nil })
	wantPrinted(t, mustRun(t, inside("tfctl", "ask", "hello")), "You said hello")

	link := regexp.MustCompile(`(http://127\.0\.0\.2:\d+)/#ticket=`).FindStringSubmatch(mustRun(t, inside("tfctl", "tidepool", "url")))
	if link == nil {
		t.Fatal("Tidepool is not on the host that the environment names")
	}
	page, err := http.Get(link[1])
	check(t, err)
	if check(t, page.Body.Close()); page.StatusCode != http.StatusOK {
		t.Errorf("Tidepool answered %s", page.Status)
	}
	check(t, daemon.Process.Signal(syscall.SIGTERM))
	check(t, daemon.Wait())
	_, err = os.Stat(root + "/data/secrets.key")
	check(t, err)
}
