//go:build real && linux

package email

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func freePort() int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// serverDir holds cert.pem and key.pem for 127.0.0.1. Other users can enter it,
// since Dovecot gives up root.
func serverDir(t *testing.T) (string, *x509.CertPool) {
	dir := must(os.MkdirTemp("", "mail"))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	check(os.Chmod(dir, 0o755))
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key := must(x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey))
	check(os.WriteFile(dir+"/key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	check(os.WriteFile(dir+"/cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	return dir, roots
}

func run(t *testing.T, cmd *exec.Cmd, ports ...int) {
	cmd.Stderr = t.Output()
	cmd.WaitDelay = time.Second
	check(cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	deadline := time.Now().Add(20 * time.Second)
	for _, port := range ports {
		for {
			conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
			if err == nil {
				check(conn.Close())
				break
			} else if time.Now().After(deadline) {
				t.Fatal(err)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func account(port int) config.MailServer {
	return config.MailServer{Host: "127.0.0.1", Port: port, User: "bot", Password: "secret"}
}

const dovecotConfig = `
base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = /dev/stderr
listen = 127.0.0.1
protocols = imap
ssl_cert = <%[1]s/cert.pem
ssl_key = <%[1]s/key.pem
mail_location = maildir:%[1]s/mail
first_valid_uid = 1
default_login_user = %[2]s
default_internal_user = %[2]s
default_internal_group = %[3]s
passdb {
  driver = static
  args = password=secret
}
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s
}
service anvil {
  chroot =
}
service imap-login {
  chroot =
  inet_listener imap {
    port = %[4]d
  }
  inet_listener imaps {
    port = %[5]d
  }
}
`

func TestDovecot(t *testing.T) {
	dir, roots := serverDir(t)
	owner := must(user.Current())
	if owner.Uid == "0" {
		owner = must(user.Lookup("nobody"))
	}
	check(os.Mkdir(dir+"/mail", 0o700))
	check(exec.Command("chown", owner.Username, dir+"/mail").Run())
	ports := map[security]int{startTLS: freePort(), implicitTLS: freePort()}
	settings := fmt.Appendf(nil, dovecotConfig, dir, owner.Username, must(user.LookupGroupId(owner.Gid)).Name, ports[startTLS], ports[implicitTLS])
	check(os.WriteFile(dir+"/dovecot.conf", settings, 0o600))
	program, _ := exec.LookPath("dovecot")
	run(t, exec.Command(cmp.Or(program, "/usr/sbin/dovecot"), "-F", "-c", dir+"/dovecot.conf"), ports[startTLS], ports[implicitTLS])

	for security, port := range ports {
		a, d := New(config.Link{IMAP: account(port), SMTP: account(freePort()), FromAddress: "bot@example.org"}), newDesk()
		a.imap.security = security
		if err := a.Listen(t.Context(), d); !hasMishap(err, messages.Misconfigured) {
			t.Errorf("an unknown certificate gave %v", err)
		}
		a.imap.tls.RootCAs = roots
		stop := d.listen(t, a)
		for _, text := range []string{fmt.Sprint("first", port), fmt.Sprint("second", port)} {
			check(os.WriteFile(dir+"/"+text, []byte(passed+received+envelope+"\n"+text), 0o644))
			check(os.Rename(dir+"/"+text, dir+"/mail/new/"+text))
			if got := d.next(t, text); got.Sender != "owner@example.com" {
				t.Errorf("got %+v", got)
			}
		}
		stop()
		if seen := must(filepath.Glob(fmt.Sprint(dir, "/mail/cur/first", port, "*S"))); len(seen) != 1 {
			t.Error("the mail is not marked as seen")
		}
		if security == implicitTLS {
			if a.imap.Password = "wrong"; !hasMishap(a.Listen(t.Context(), d), messages.Misconfigured) {
				t.Error("a wrong password is not reported")
			}
		}
	}
}

func TestMailpit(t *testing.T) {
	for security, flag := range map[security]string{startTLS: "--smtp-require-starttls", implicitTLS: "--smtp-require-tls"} {
		dir, roots := serverDir(t)
		port, web := freePort(), freePort()
		cmd := exec.Command("mailpit", flag, "--disable-version-check", "--smtp-disable-rdns", "--database", dir+"/db",
			"--smtp", fmt.Sprint("127.0.0.1:", port), "--listen", fmt.Sprint("127.0.0.1:", web),
			"--smtp-tls-cert", dir+"/cert.pem", "--smtp-tls-key", dir+"/key.pem")
		cmd.Env = []string{"MP_SMTP_AUTH=bot:secret"}
		run(t, cmd, port, web)
		a := New(config.Link{SMTP: account(port), FromAddress: "bot@example.org"})
		a.smtp.security = security
		if err := a.checkSMTP(t.Context()); !hasMishap(err, messages.Misconfigured) {
			t.Errorf("an unknown certificate gave %v", err)
		}
		a.smtp.tls.RootCAs = roots
		type letter struct {
			MessageID, Subject, Text, HTML string
			Attachments                    []struct{ FileName string }
		}
		send := func(post messages.Post) (got letter) {
			post.To.Chat, post.Route = "ann@example.com", `{"subject":"Grüße"}`
			id := must(a.Send(t.Context(), post))
			reply, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/api/v1/message/latest", web))
			check(err)
			defer reply.Body.Close()
			check(json.NewDecoder(reply.Body).Decode(&got))
			if got.MessageID != id || got.Subject != "Re: Grüße" {
				t.Errorf("got %+v", got)
			}
			return got
		}
		if got := send(messages.Post{Key: "1", Text: "**né**"}); got.Text != "**né**" || !strings.Contains(got.HTML, ">né</") {
			t.Errorf("got %+v", got)
		}
		if got := send(messages.Post{Key: "2", File: &messages.File{Name: "é\r\n.pdf", Data: []byte("%PDF")}}); fmt.Sprint(got.Attachments) != "[{é .pdf}]" {
			t.Errorf("got %+v", got)
		}
	}
}
