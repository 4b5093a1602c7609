//go:build unix

package command

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/store"
	"triggerfish/adapters/tool/files"
	"triggerfish/config"
	"triggerfish/messages"
)

type world struct {
	testing.TB
	home string
	cfg  *config.Config
	tool messages.Tool
}

var (
	public    = messages.Label{Level: messages.Public}
	internal  = messages.Label{Level: messages.Internal}
	untrusted = messages.Label{Level: messages.Public, Untrusted: true}
)

func newWorld(t testing.TB, listed map[string]messages.Level) *world {
	if err := sandbox.Check(); err != nil {
		t.Skip(err)
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, home: home, cfg: &config.Config{Dir: config.Dir(home + "/.triggerfish")}}
	w.check(err)
	t.Setenv("HOME", home)
	w.cfg.Filesystem.Default = messages.Confidential
	for pattern, level := range listed {
		w.cfg.Filesystem.Paths = append(w.cfg.Filesystem.Paths, config.PathRule{Pattern: filepath.Join(home, pattern), Level: level})
	}
	db, err := store.Open(w.cfg.Dir.Store())
	w.check(err)
	t.Cleanup(func() { w.check(db.Close()) })
	fileTools, err := files.New(w.cfg, db)
	w.check(err)
	w.tool = New(w.cfg, fileTools, new(net.Dialer).DialContext)
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) put(name, text string) {
	path := filepath.Join(w.home, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(text), 0o600))
}

func (w *world) plan(label messages.Label, a args) messages.Plan {
	text, err := json.Marshal(a)
	w.check(err)
	plan, err := w.tool.Plan(w.Context(), messages.Caller{
		Standing: messages.Standing{Role: messages.Owner, Clearance: messages.Restricted}, Agent: "main", Label: label,
		Judge: func(access messages.Access) error {
			if access.Closed != "" {
				return messages.Blocked(access.Closed)
			}
			return nil
		},
	}, string(text))
	w.check(err)
	return plan
}

func (w *world) want(label messages.Label, a args, part string) messages.Result {
	w.Helper()
	result, err := w.plan(label, a).Run(w.Context())
	if w.check(err); !strings.Contains(result.Text, part) || strings.Contains(result.Text, "canary") {
		w.Errorf("%s: want %q, got %s", a.Command, part, result.Text)
	}
	return result
}

func TestWhatIsInsideAListedFolderKeepsItsLevel(t *testing.T) {
	w := newWorld(t, map[string]messages.Level{"**": messages.Public, "pay/**": messages.Internal, "work/*/keys": messages.Internal, "site/**/*.key": messages.Internal})
	for _, name := range []string{"pay/canary", "work/a/keys/canary", "site/deep/a.key", ".ssh/canary", ".triggerfish/triggerfish.yaml", ".triggerfish/workspaces/main/internal/canary"} {
		w.put(name, "canary")
	}
	for _, name := range []string{"1", "work/a/src/2", "site/deep/3"} {
		w.put(name, filepath.Base(name))
	}
	w.want(public, args{Cwd: "~", Command: "grep -r . . pay work/a work/a/keys site .ssh .triggerfish/workspaces/main/internal 2>&-; cat site/deep/a.key .triggerfish/triggerfish.yaml 2>&-; cat 1 work/a/src/2 site/deep/3"}, "123")
	w.want(public, args{Command: "wc -c < " + w.home + "/pay/canary", Level: messages.Internal}, "6")
	w.want(messages.Label{Level: messages.Restricted}, args{Cwd: "~", Command: "ls .ssh || cat .triggerfish/triggerfish.yaml"}, "Exit status 1")
}

func TestOnlyTheListedFolderOfCwdIsWritten(t *testing.T) {
	w := newWorld(t, map[string]messages.Level{"code/**": messages.Internal, "other/**": messages.Internal, "open/**": messages.Public})
	for _, name := range []string{"code/src/a", "other/a", "open/a", "unlisted/a"} {
		w.put(name, "a")
	}
	access := w.plan(public, args{Command: "true", Cwd: "~/code/src"}).Access
	if access.Reads != internal || !access.Acts || access.On != w.home+"/code" || !access.Changes {
		t.Errorf("in a listed folder: %+v", access)
	}
	if w.plan(public, args{Command: "true"}).Access.Acts || w.plan(public, args{Command: "true", Cwd: "~/unlisted"}).Access.Closed == "" {
		t.Error("the workspace acts, or an unlisted folder is open")
	}
	w.want(public, args{Command: "echo b > ../b", Cwd: "~/code/src"}, "status 0")
	w.want(public, args{Command: "echo b > ../other/b", Cwd: "~/code"}, "status 1")
	w.want(internal, args{Command: "echo b > b", Cwd: "~/open"}, "not all INTERNAL")
}

func TestAListedLinkLeadsToItsFolder(t *testing.T) {
	w := newWorld(t, map[string]messages.Level{"notes/**": messages.Internal})
	w.put("disk/notes/a", "a note")
	w.check(os.Symlink("disk/notes", w.home+"/notes"))
	w.want(internal, args{Command: "cat " + w.home + "/notes/a"}, "a note")
	w.want(public, args{Command: "readlink " + w.home + "/notes"}, "status 1")
}

func TestLevelsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queue turns
		entered := make(chan error, 3)
		for _, level := range []messages.Level{messages.Restricted, messages.Restricted, messages.Public} {
			go func() { entered <- queue.take(t.Context(), level) }()
			synctest.Wait()
		}
		for _, want := range []int{2, 2, 3} {
			if synctest.Wait(); len(entered) != want {
				t.Fatalf("%d commands have started, want %d", len(entered), want)
			}
			queue.leave()
		}
	})
}

func TestMarks(t *testing.T) {
	w := newWorld(t, map[string]messages.Level{"code/**": messages.Public})
	w.put("code/old", "old")
	marked := func() bool { return w.plan(public, args{Command: "true"}).Access.Reads.Untrusted }
	w.want(untrusted, args{Command: "cat old; echo canary > ~/.profile", Cwd: "~/code"}, "old")
	if w.want(public, args{Command: "cat ~/.profile"}, "status 1"); marked() {
		t.Fatal("a command that only read left a mark")
	}
	if w.want(untrusted, args{Command: "mkdir a; echo new > a/new"}, "status 0"); !marked() {
		t.Fatal("a new file has no mark")
	}
	if w.want(public, args{Command: "rm -r a"}, "status 0"); marked() {
		t.Fatal("a mark outlives its file")
	}
	if w.want(public, args{Command: "cp -p old ~/o; echo new > old; touch -r ~/o old", Cwd: "~/code", Network: true}, "status 0"); !marked() {
		t.Fatal("a file changed under its old time has no mark")
	}
}

func TestOutputKeepsBothEnds(t *testing.T) {
	w := newWorld(t, nil)
	t.Setenv("SOME_KEY", "canary")
	text := w.want(public, args{Command: "env; seq 1000000; exit 3"}, "1000000\n[Exit status 3.").Text
	if len(text) > 3*keptBytes || !strings.Contains(text, "TMPDIR=") || !strings.Contains(text, "bytes left out") {
		t.Errorf("got %d bytes: %.200s", len(text), text)
	}
}

func TestProxy(t *testing.T) {
	w := newWorld(t, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "page(%s)", r.Header.Get("Proxy-Authorization"))
	}))
	defer server.Close()
	for options, part := range map[string]string{"": "page()", "--proxytunnel": "page()", "-i --proxy ${http_proxy#*@}": "407", "--noproxy '*' -i": "407"} {
		if !w.want(public, args{Command: "curl -sS " + options + " " + server.URL, Network: true}, part).Label.Untrusted {
			t.Error("the output is trusted")
		}
	}
	w.want(public, args{Command: "curl -s " + server.URL}, "network was off")
	w.cfg.Web.Levels = map[config.HostPattern]messages.Level{"127.0.0.1": messages.Internal}
	w.want(public, args{Command: "curl -sp " + server.URL, Network: true}, "is INTERNAL")
}

func BenchmarkTrue(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.CommandContext(context.Background(), "/bin/sh", "-c", "true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, count := range []int{1000, 10_000} {
		w := newWorld(b, nil)
		for i := range count {
			w.put(fmt.Sprint(".triggerfish/workspaces/main/public/", i%100, "/", i), "")
		}
		for name, label := range map[string]messages.Label{"sandboxed": public, "untrusted": untrusted} {
			b.Run(fmt.Sprint(name, "/files=", count), func(b *testing.B) {
				for b.Loop() {
					w.want(label, args{Command: "true"}, "status 0")
				}
			})
		}
	}
}
