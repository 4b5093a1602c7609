package test

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"triggerfish/config"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
	"triggerfish/test/terminal"
)

// fakeSystemctl runs a user unit's ExecStart with that unit's environment alone.
const fakeSystemctl = `#!/bin/sh
echo "$*" >> "$HOME/orders"
[ "$1" = --user ] && [ ! -e "$HOME/no-manager" ] || { echo "Failed to connect to bus" >&2; exit 1; }
for unit; do :; done
words() { sed -n "s/^$1=//p" "$HOME/.config/systemd/user/$unit" | sed 's/%%/%/g; s/\$\$/$/g' | tr '\n' ' '; }
active() { grep -qs '^State:.[^Z]' "/proc/$(cat "$HOME/$unit.pid" 2>/dev/null || echo none)/status"; }
case $2 in
start)
	active && exit
	eval "setsid env -i $(words Environment) $(words ExecStart) </dev/null >/dev/null 2>&1 &"
	echo $! > "$HOME/$unit.pid" ;;
stop | disable)
	active && kill "$(cat "$HOME/$unit.pid")"
	while active; do sleep 0.01; done
	rm -f "$HOME/$unit.pid" ;;
is-active) active ;;
status) echo "Main process exited, status=203/EXEC"; exit 3 ;;
esac
`

// account is an ordinary user's home, whose systemctl and loginctl are fakes.
// Root's service would be the machine's own, so root runs tfctl as nobody.
type account struct {
	*harness.Home
	t   *testing.T
	bin string
	as  *syscall.Credential
}

func newAccount(t *testing.T, home *harness.Home) account {
	a := account{Home: home, t: t, bin: home.Path("o'brien's bin")}
	check(t, os.Mkdir(a.bin, 0o700))
	a.script("systemctl", fakeSystemctl)
	a.script("loginctl", "#!/bin/sh\n"+`echo "$*" >> "$HOME/orders"; [ ! -e "$HOME/no-linger" ]`)
	check(t, exec.Command("cp", harness.Program("tfctl"), harness.Program("triggerfishd"), a.bin).Run())
	home.Env = append(home.Env, "PATH="+a.bin+":"+os.Getenv("PATH"))
	if os.Geteuid() == 0 {
		a.as = &syscall.Credential{Uid: 65534, Gid: 65534}
		check(t, os.Chmod(home.Path(".."), 0o711))
		check(t, os.Chmod(home.Path("..", ".."), 0o711))
	}
	t.Cleanup(func() { a.want(0, "stop") })
	return a
}

// script has another process write the file, since one that a parallel test's fork holds open cannot be run.
func (a account) script(name, text string) {
	check(a.t, exec.Command("install", "-m755", a.Write(name+".sh", text), filepath.Join(a.bin, name)).Run())
}

func (a account) tfctl(args ...string) *exec.Cmd {
	if a.as != nil {
		_ = filepath.WalkDir(a.Path(), func(path string, _ fs.DirEntry, _ error) error {
			_ = os.Lchown(path, int(a.as.Uid), int(a.as.Gid)) // a daemon's files come and go
			return nil
		})
	}
	cmd := exec.CommandContext(harness.Deadline(a.t), filepath.Join(a.bin, "tfctl"), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = a.Path(), a.Env, &syscall.SysProcAttr{Credential: a.as}
	return cmd
}

func (a account) want(code int, args ...string) string {
	a.t.Helper()
	return wantExit(a.t, code, a.tfctl(args...))
}

func (a account) units() []string {
	units, err := filepath.Glob(a.Path(".config/systemd/user/*"))
	check(a.t, err)
	return units
}

// wantManaged expects the daemon that answers to be the unit's process.
func (a account) wantManaged(unit string) {
	a.t.Helper()
	wantPrinted(a.t, a.want(0, "status"), "(pid "+strings.TrimSpace(a.Read(filepath.Base(unit)+".pid"))+",")
}

func modelAccount(t *testing.T) account {
	return newAccount(t, harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL)))
}

func TestServiceTakesOverEveryStartAndStop(t *testing.T) {
	t.Parallel()
	const unit = "triggerfish.service"
	a := modelAccount(t)
	a.want(0, "start")
	wantPrinted(t, a.want(0, "service", "install"), "Installed the service triggerfish,", "stays when you log out")
	wantPrinted(t, a.Read("orders"), "--user enable "+unit, "enable-linger")
	wantPrinted(t, a.Read(a.units()[0]), `Environment="PATH=`+a.bin+":", "Restart=on-failure", "WantedBy=default.target")
	a.wantManaged(unit)
	a.want(0, "restart")
	a.wantManaged(unit)
	wantPrinted(t, a.want(0, "stop")+a.want(0, "stop"), "has stopped", "not running")
	wantPrinted(t, a.want(0, "ask", "hello"), "You said hello")
	a.wantManaged(unit)

	a.Write("no-linger", "")
	wantPrinted(t, a.want(0, "service", "install"), "ends at logout", "sudo loginctl enable-linger")
	wantPrinted(t, a.want(0, "service", "remove")+a.want(0, "service", "remove"), "removed the service", "No service is installed")
	a.want(1, "status")
	a.Write("orders", "")
	if a.want(0, "start"); len(a.units()) > 0 || a.Read("orders") != "" {
		t.Errorf("after removal there are %v, and the orders %q", a.units(), a.Read("orders"))
	}
}

func TestServiceOfAnotherDataDirectoryIsApart(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	a.want(0, "service", "install")
	a.Write("orders", "")
	usual, other := a.Env, config.Dir(a.Path(`my 100%h "fish's" \data`))
	a.Write(other.File(), a.Read(a.Dir.File()))
	a.Env = append(a.Env, "TRIGGERFISH_DATA_DIR="+string(other))
	t.Cleanup(func() {
		a.Env = append(a.Env, "TRIGGERFISH_DATA_DIR="+string(other))
		a.want(0, "stop")
		a.Env = usual
	})
	wantPrinted(t, a.want(0, "restart")+a.want(0, "service", "remove"), "No service is installed")
	a.want(0, "service", "install")
	a.wantManaged(a.units()[0])
	a.want(0, "service", "remove")
	if orders := a.Read("orders"); strings.Contains(orders, "triggerfish.service") {
		t.Errorf("the default service was touched:\n%s", orders)
	}
	a.Env = usual
	a.wantManaged("triggerfish.service")
}

func TestServiceThatDoesNotComeUpSaysWhy(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	good, taken := a.Read(a.Dir.File()), httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	bad := harness.ModelConfig(taken.URL) + fmt.Sprintf("gateway: {port: %d}\n", taken.Listener.Addr().(*net.TCPAddr).Port)
	a.Configure(bad)
	if wantPrinted(t, a.want(1, "service", "install"), "was not installed", "gateway.port"); len(a.units()) > 0 {
		t.Errorf("a failed install left %v", a.units())
	}
	a.Configure(good)
	a.want(0, "service", "install")
	a.Configure(bad)
	wantPrinted(t, a.want(1, "restart"), "gateway.port")
	if orders := a.Read("orders"); !strings.HasSuffix(orders, "stop triggerfish.service\n") {
		t.Errorf("the manager was left to try again:\n%s", orders)
	}
	check(t, os.Remove(filepath.Join(a.bin, "triggerfishd")))
	wantPrinted(t, a.want(1, "ask", "hello"), "203/EXEC", "tfctl service install")
}

func TestServiceWithoutAManager(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	a.want(0, "service", "install")
	a.want(0, "stop")
	a.Write("no-manager", "")
	wantPrinted(t, a.want(1, "service", "install"), "Failed to connect to bus", "tfctl start")
	wantPrinted(t, a.want(0, "ask", "hello"), "You said hello")
	if a.want(0, "service", "remove"); len(a.units()) > 0 {
		t.Errorf("left %v", a.units())
	}
}

func TestDiveInstallsTheService(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	term := terminal.Start(t, a.tfctl("dive"))
	converse(term, "1 of 5", "", "2 of 5", "", "3 of 5", "", "4 of 5", "", "Install the service?", "Y", "Ask your agent", "hello")
	wantEnd(t, term, "Installed the service", "You said hello")
	a.wantManaged("triggerfish.service")
}

func TestTidepoolCommandOpensOrPrintsALink(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	wantSignsIn := func(said string) {
		t.Helper()
		_, link, _ := strings.Cut(said, "http://")
		origin, ticket, _ := strings.Cut(strings.Fields(link)[0], "/#ticket=")
		if signIn(t, "http://"+origin, ticket) == "" {
			t.Errorf("no sign-in from %q", said)
		}
	}
	a.script("xdg-open", "#!/bin/sh\n"+`echo "$1" > "$HOME/opened"`)
	if said := a.want(0, "tidepool"); strings.Contains(said, "ticket") {
		t.Errorf("the link was printed too: %s", said)
	}
	wantSignsIn(a.Read("opened"))
	wantSignsIn(a.want(0, "tidepool", "url"))
	a.script("xdg-open", "#!/bin/sh\nexit 3")
	said := a.want(0, "tidepool")
	wantPrinted(t, said, "No browser opened", "once, within two minutes")
	wantSignsIn(said)
	a.want(1, "tidepool", "link")
	a.want(0, "config", "set", "tidepool.enabled", "false")
	a.want(0, "stop")
	wantPrinted(t, a.want(1, "tidepool"), "tidepool.enabled")
}
