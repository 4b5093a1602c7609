//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triggerfish/config"
)

const awkward = `my 100%h "da'ta" $HOME \n <é&>`

func TestEachDataDirectoryHasItsOwnDefinition(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	usual, other := config.Dir(filepath.Join(home, ".triggerfish")), config.Dir(filepath.Join(home, "other"))
	link := filepath.Join(home, "link")
	if err := os.Mkdir(string(usual), 0o700); err != nil || os.Symlink(string(usual), link) != nil {
		t.Fatal("cannot make the folders", err)
	}
	mine := userUnit(usual, home)
	if err := mine.write("# " + mine.mark()); err != nil || mine.Name() != "triggerfish" {
		t.Fatal(mine.Name(), err)
	}
	if !userUnit(config.Dir(link), home).Installed() || userUnit(other, home).Installed() {
		t.Error("the service should be found through a link, and not from another directory")
	}
	// Root's units share one folder, whatever HOME says.
	t.Setenv("HOME", string(other))
	rival := userUnit(config.Dir(other.Join(".triggerfish")), home)
	if rival.path != mine.path || rival.Installed() || rival.write("") == nil || !mine.Installed() {
		t.Error("another home's default directory took the service for its own")
	}
}

func TestRootsUnitStartsAtBoot(t *testing.T) {
	unit := systemUnit("/srv/fish")
	text, err := unit.text(Daemon{Program: "/usr/bin/triggerfishd"})
	if err != nil || filepath.Dir(unit.path) != "/etc/systemd/system" || !strings.Contains(text, "WantedBy=multi-user.target\n") {
		t.Errorf("%s: %v\n%s", unit.path, err, text)
	}
}

func TestALineBreakCannotEnterADefinition(t *testing.T) {
	if text, err := systemUnit("/srv/a\nb").text(Daemon{Program: "/usr/bin/triggerfishd"}); err == nil {
		t.Errorf("got:\n%s", text)
	}
}

func TestAnAgentCarriesAwkwardPaths(t *testing.T) {
	text, err := userAgent("/"+awkward, "/home").text(Daemon{Program: "/" + awkward + "/triggerfishd"})
	if err != nil {
		t.Fatal(err)
	}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Variables []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal([]byte(text), &plist); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(plist.Arguments, []string{"/" + awkward + "/triggerfishd", "--service"}) ||
		!slices.Contains(plist.Variables, "/"+awkward) || !slices.Contains(plist.Variables, os.Getenv("PATH")) {
		t.Errorf("%+v from:\n%s", plist, text)
	}
}
