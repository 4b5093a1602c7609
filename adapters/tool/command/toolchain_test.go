//go:build unix && real

package command

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
)

func TestRealToolchains(t *testing.T) {
	w := newWorld(t, nil)
	server := httptest.NewServer(http.FileServer(http.Dir(w.cfg.Dir.Workspace("main", public.Level))))
	defer server.Close()
	for program, script := range map[string]string{
		"git": "git init -q r && cd r && git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty && git update-server-info && cd .. && git clone -q " + server.URL + "/r/.git copy",
		"npm": `mkdir -p p app && cd p && echo '{"name":"p","version":"1.0.0"}' > package.json && npm pack && cd ../app && echo '{"scripts":{"test":"node -v"}}' > package.json && npm install ` + server.URL + "/p/p-1.0.0.tgz && npm test",
		"go":  "mkdir g && cd g && go mod init g && echo 'package main; func main() {}' > g.go && go run .",
	} {
		if _, err := exec.LookPath(program); err == nil {
			const offline = "export npm_config_audit=false npm_config_update_notifier=false GOPROXY=off; "
			w.want(public, args{Command: offline + script + " && echo it works", Network: program != "go"}, "it works")
		}
	}
}
