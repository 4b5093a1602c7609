//go:build real && linux

package secrets

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/godbus/dbus/v5"
	secretservice "github.com/zalando/go-keyring/secret_service"

	"triggerfish/config"
)

// onOwnBus runs the test again, with a home and a D-Bus of its own, after a
// shell command. It reports whether this is that run.
func onOwnBus(t *testing.T, prepare string) bool {
	if os.Getenv("ON_OWN_BUS") != "" {
		return true
	}
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "dbus-run-session", "--", "sh", "-ec", prepare+`; "$0" -test.run "^$1\$"`, os.Args[0], t.Name())
	cmd.Env = []string{"ON_OWN_BUS=1", "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "PATH=" + os.Getenv("PATH")}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func TestGnomeKeyring(t *testing.T) {
	if !onOwnBus(t, `printf password | gnome-keyring-daemon --unlock --components=secrets; gnome-keyring-daemon --start --components=secrets`) {
		return
	}
	dir := config.Dir(t.TempDir())
	store := Open(dir)
	must(t, store.Set("ours", "one"))
	expect(t, store, "ours", "one")
	if _, err := os.Stat(dir.Join("secrets.json")); err == nil {
		t.Error("used the file beside a keychain")
	}

	keychain, err := connect()
	must(t, err)
	session, err := keychain.OpenSession()
	must(t, err)
	login := keychain.GetLoginCollection()
	must(t, keychain.CreateItem(login, "old", map[string]string{"service": service, "key": "theirs"}, secretservice.NewSecret(session.Path(), "two")))
	expect(t, store, "theirs", "two")
	must(t, store.Set("theirs", "three"))
	expect(t, store, "theirs", "three")
	must(t, store.file.set("theirs", "four"))
	expect(t, store, "theirs", "four")
	must(t, store.Delete("theirs"))
	expect(t, store, "theirs", "")

	must(t, keychain.Object(busName, busPath).Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{login.Path()}).Err)
	if _, err := store.Get("ours"); !errors.Is(err, ErrLocked) {
		t.Errorf("locked, Get: %v", err)
	}
	if err := store.Set("new", "five"); !errors.Is(err, ErrLocked) {
		t.Errorf("locked, Set: %v", err)
	}
}

func TestWithoutAKeyringTheFileIsUsed(t *testing.T) {
	if !onOwnBus(t, "true") {
		return
	}
	store := Open(config.Dir(t.TempDir()))
	must(t, store.Set("a", "one"))
	if value, err := store.file.get("a"); value != "one" {
		t.Errorf("the file has %q, %v", value, err)
	}
	expect(t, store, "b", "")
}
