//go:build real && linux

package test

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// giveKeyring gives a home a D-Bus and an open GNOME keyring of its own, and returns what locks that.
func giveKeyring(t *testing.T, home *harness.Home) (lock func()) {
	session := exec.Command("dbus-run-session", "--", "sh", "-ec", `printf password | gnome-keyring-daemon --unlock --components=secrets >&2
gnome-keyring-daemon --start --components=secrets >&2; echo "$DBUS_SESSION_BUS_ADDRESS"; read -r _`)
	session.Env = append([]string{"XDG_RUNTIME_DIR=" + t.TempDir()}, home.Env...)
	hold, _ := session.StdinPipe()
	out, _ := session.StdoutPipe()
	if err := session.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = hold.Close(); _ = session.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	address := strings.TrimSpace(line)
	home.Env = append(home.Env, "TRIGGERFISH_SECRETS=", "DBUS_SESSION_BUS_ADDRESS="+address)
	return func() {
		bus, err := dbus.Connect(address)
		if err != nil {
			t.Fatal(err)
		}
		defer bus.Close()
		login := []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login"}
		if err := bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, login).Err; err != nil {
			t.Fatal(err)
		}
	}
}

func TestALockedKeychainIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	home := harness.New(t, strings.Replace(harness.ModelConfig(fakemodel.Start(t, saysKey).URL), "{endpoint", "{apiKey: hush1, endpoint", 1))
	lock := giveKeyring(t, home)
	home.MustCtl("config", "migrate-secrets")
	wantPrinted(t, patrolled(t, home, false), "ok keychain: it stores", "ok model/")

	lock()
	wantCtlFailure(t, home, "the keychain is locked", "start")
	wantPrinted(t, patrolled(t, home, true), "fail keychain: the keychain is locked")
	text := home.Read(home.Dir.File()) + "github: {token: hush2}\n"
	home.Write(home.Dir.File(), text)
	backup := home.Write(home.Dir.Join("backups", "old.yaml"), text)
	wantCtlFailure(t, home, "the keychain is locked", "config", "migrate-secrets")
	if home.Read(home.Dir.File()) != text || home.Read(backup) != text {
		t.Error("a failed migration changed a file")
	}
}
