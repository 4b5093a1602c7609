//go:build linux

package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"triggerfish/adapters/store"
	"triggerfish/messages"
	"triggerfish/test/harness"
	"triggerfish/test/terminal"
)

const archiveName = "triggerfish_linux_" + runtime.GOARCH + ".tar.gz"

func mustRun(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return wantExit(t, 0, cmd)
}

func wantExit(t *testing.T, code int, cmd *exec.Cmd) string {
	t.Helper()
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v\n%s", cmd.Args, err, said)
	}
	return string(said)
}

var relinking sync.Mutex

// secondVersion links the programs again as v2, static even under the race detector.
func secondVersion(t *testing.T) (folder string) {
	relinking.Lock()
	defer relinking.Unlock()
	folder = inRepository("bin/test-v2")
	cmd := exec.Command("go", "build", "-tags=stdjson", "-ldflags=-s -w -X triggerfish/messages.Version=v2", "-o", folder+"/", "./cmd/...")
	cmd.Dir, cmd.Env = harness.Root(), append(os.Environ(), "CGO_ENABLED=0")
	mustRun(t, cmd)
	return folder
}

// openFolder is a temporary folder that any user can read.
func openFolder(t *testing.T) string {
	folder := t.TempDir()
	check(t, os.Chmod(folder, 0o755))
	check(t, os.Chmod(filepath.Dir(folder), 0o755))
	return folder
}

// pack makes a release folder as `make dist` does.
func pack(t *testing.T, programs, defaultSource string) (release string) {
	release, steady := openFolder(t), t.TempDir()
	// tar takes another run's new link to a program for a change in it.
	mustRun(t, exec.Command("cp", programs+"/tfctl", programs+"/triggerfishd", steady))
	cmd := exec.Command(inRepository("scripts/pack.sh"), steady, "linux/"+runtime.GOARCH, release)
	cmd.Env = append(os.Environ(), "RELEASE_SOURCE="+defaultSource, "GZIP=-1")
	mustRun(t, cmd)
	return release
}

func serveFolder(t *testing.T, folder string) (url string) {
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	return server.URL
}

// shell runs sh as the account, with no terminal.
func (a account) shell(args ...string) *exec.Cmd {
	cmd := a.tfctl()
	cmd.Path, cmd.Args, cmd.Err, cmd.SysProcAttr.Setsid = "/bin/sh", append([]string{"sh"}, args...), nil, true
	return cmd
}

// installedAccount has its programs in ~/.local/bin, from an archive.
func installedAccount(t *testing.T, release string) account {
	a := modelAccount(t)
	a.bin = a.Path(".local/bin")
	if a.as == nil { // unlike nobody, this user may be able to write to /usr/local/bin
		a.Env = append(a.Env, "PREFIX="+a.Path(".local"))
	}
	wantPrinted(t, mustRun(t, a.shell(release+"/install.sh", filepath.Join(release, archiveName))), "Installed Triggerfish dev in "+a.bin, "PATH")
	a.Env = append(a.Env, "PREFIX="+a.Path(".local"))
	return a
}

func wantEntries(t *testing.T, folder string, want ...string) {
	t.Helper()
	entries, _ := os.ReadDir(folder)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", folder, got, want)
	}
}

func (a account) wantVersion(version string) {
	a.t.Helper()
	wantPrinted(a.t, a.want(0, "version")+a.want(0, "status", "--json"), "tfctl "+version+"\n", `"version": "`+version+`"`)
	wantEntries(a.t, a.bin, "tfctl", "triggerfishd")
}

func TestInstall(t *testing.T) {
	t.Parallel()
	first := pack(t, filepath.Dir(harness.Program("tfctl")), "")
	for name, test := range map[string]func(*testing.T, string){
		"update and uninstall": testUpdateAndUninstall, "go back": testUpdateGoesBack,
		"bad sources": testBadSources, "keep data": testUninstallKeepsData,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, first)
		})
	}
}

func testUpdateAndUninstall(t *testing.T, first string) {
	a := installedAccount(t, first)
	a.want(0, "service", "install")
	wantPrinted(t, a.want(0, "ask", "hello"), "You said hello")
	wantPrinted(t, a.want(1, "update"), "no source", "update.source")
	wantPrinted(t, a.want(0, "update", first), "up to date")

	second := pack(t, secondVersion(t), serveFolder(t, first))
	a.want(0, "config", "set", "update.source", serveFolder(t, second))
	wantPrinted(t, a.want(0, "update"), "Updated from dev to v2", "is running")
	a.wantVersion("v2")
	a.wantManaged("triggerfish.service")
	wantPrinted(t, a.want(0, "sessions", "history"), "You said hello")
	wantPrinted(t, mustRun(t, a.shell(second+"/install.sh")), "Installed Triggerfish dev", "tfctl restart") // its default source
	a.want(0, "stop")
	wantPrinted(t, a.want(0, "update")+a.want(0, "stop"), "Updated from dev to v2", "was not running", "is not running")
	a.want(0, "start")

	a.want(0, "config", "set", "models.providers.fake.apiKey", "sk-test")
	piped := a.shell("-c", `cat "$0" | sh`, first+"/uninstall.sh")
	term := terminal.Start(t, piped)
	converse(term, "(yes/no)", "yes")
	wantEnd(t, term, "Removed the service", "keychain", "provider:fake:apiKey")
	wantEntries(t, a.bin)
	if _, err := os.Stat(string(a.Dir)); err == nil || len(a.units()) > 0 {
		t.Errorf("the data directory or the units %v are still there", a.units())
	}
}

// failingDaemon puts ~/newer, if that exists, in the store's place, as a migration would.
const failingDaemon = `#!/bin/sh
[ "$1" = --version ] && echo dev && exit
[ -d ~/newer ] && rm -r data/store && mv ~/newer data/store
echo "out of plankton" >&2
exit 1
`

func testUpdateGoesBack(t *testing.T, first string) {
	a := installedAccount(t, first)
	check(t, os.Chmod(a.Write("failing/triggerfishd", failingDaemon), 0o755))
	mustRun(t, exec.Command("cp", harness.Program("tfctl"), a.Path("failing")))
	failing := pack(t, a.Path("failing"), "")
	wantPrinted(t, a.want(1, "update", failing), "out of plankton", "Went back to dev.") // while it is stopped
	a.want(0, "ask", "hello")
	wantPrinted(t, a.want(1, "update", failing), "out of plankton", "Went back to dev")
	a.wantVersion("dev")
	if left, _ := filepath.Glob(a.Dir.Join("data", "*-update-*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}

	newer, err := store.Open(a.Path("newer"))
	check(t, err)
	check(t, newer.Save(t.Context(), messages.Meta.Put("format", messages.StoreFormat+1)))
	check(t, newer.Close())
	wantPrinted(t, a.want(1, "update", failing), "Went back to dev", "store from before the update", "failed-update-")
	a.wantVersion("dev")
	wantPrinted(t, a.want(0, "sessions", "history")+a.want(0, "ask", "again"), "You said hello", "You said again")
	a.want(0, "audit", "verify")
}

func testBadSources(t *testing.T, first string) {
	a := installedAccount(t, first)
	a.want(0, "start")
	sums, archive := a.Read(first+"/checksums.txt"), a.Read(filepath.Join(first, archiveName))
	a.Write("cut/"+archiveName, archive[:len(archive)/2])
	a.Write("cut/checksums.txt", "\ufeff"+strings.ReplaceAll(sums, "\n", "\r\n"))
	a.Write("unlisted/checksums.txt", "<html>Sign in</html>")
	a.Write("foreign/tfctl", "\x7fELF")
	a.Write("foreign/triggerfishd", "\x7fELF")
	address := a.Address()
	for source, want := range map[string]string{
		serveFolder(t, a.Path("cut")):    "is damaged",
		"cut/" + archiveName:             "is damaged",
		"unlisted":                       "does not list",
		serveFolder(t, a.Path("absent")): "checksums.txt",
		pack(t, a.Path("foreign"), ""):   "not run here",
		"ftp://127.0.0.1/release":        "needs https",
		"git+" + a.Path("absent"):        "git",
	} {
		wantPrinted(t, a.want(1, "update", source), want)
		if said := wantExit(t, 1, a.shell(first+"/install.sh", source)); want != "git" {
			wantPrinted(t, said, want)
		}
	}
	wantPrinted(t, wantExit(t, 1, a.shell(first+"/install.sh")), "say where to install from")
	wantPrinted(t, a.want(1, "config", "set", "update.source", "http://releases.invalid"), "needs https")
	check(t, os.Chmod(a.bin, 0o555))
	wantPrinted(t, a.want(1, "update", first), "sudo tfctl update")
	check(t, os.Chmod(a.bin, 0o755))
	if a.wantVersion("dev"); a.Address() != address {
		t.Error("the daemon was restarted")
	}
}

func testUninstallKeepsData(t *testing.T, first string) {
	a := installedAccount(t, first)
	mustRun(t, exec.Command("cp", "-al", a.bin, a.Path("spare")))
	uninstall := func(dir string, args ...string) string {
		mustRun(t, exec.Command("cp", "-alf", a.Path("spare")+"/.", a.bin))
		cmd := a.shell(append([]string{first + "/uninstall.sh"}, args...)...)
		cmd.Env = append(slices.Clone(cmd.Env), "TRIGGERFISH_DATA_DIR="+a.Path(dir))
		defer wantEntries(t, a.bin)
		return mustRun(t, cmd)
	}
	a.want(0, "start")
	term := terminal.Start(t, a.tfctl("uninstall"))
	converse(term, "(yes/no)", "")
	wantEnd(t, term, "Kept")
	wantPrinted(t, uninstall(".triggerfish"), "no terminal")
	wantPrinted(t, uninstall(".triggerfish", "--keep-data"), "Kept")
	a.Read(a.Dir.GatewayToken())

	for _, file := range []string{"papers/data/thesis", "project/triggerfish.yaml", "project/data/table", "project/src/code", ".triggerfish/notes.txt"} {
		a.Write(file, "mine")
	}
	wantPrinted(t, uninstall("papers", "--delete-data"), "not a Triggerfish data directory")
	wantPrinted(t, uninstall("project", "--delete-data"), `"src" is not Triggerfish's`)
	wantPrinted(t, uninstall(".triggerfish", "--delete-data"), "notes.txt")
	wantEntries(t, a.Path("papers/data"), "thesis")
	wantEntries(t, a.Path("project"), "data", "src", "triggerfish.yaml")
	wantEntries(t, string(a.Dir), "notes.txt")
	wantPrinted(t, wantExit(t, 1, a.shell(first+"/uninstall.sh")), "found no tfctl")
}

// asUser runs a process in a user namespace, with that id and no privilege, but with this user's files.
func asUser(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
}
