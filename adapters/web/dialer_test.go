package web

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"triggerfish/config"
	"triggerfish/messages"
)

var errFenced = errors.New("the rules allowed it")

func parse(domains string) (*config.Config, error) {
	return config.Parse("/data", []byte("models: {primary: local/m}\nweb: {domains: {"+domains+"}}"), nil)
}

// toLoopback answers every name with 127.0.0.1, from memory.
func toLoopback(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer func() { _ = server.Close() }()
		var size uint16
		var m dnsmessage.Message
		_ = binary.Read(server, binary.BigEndian, &size)
		if query, _ := io.ReadAll(io.LimitReader(server, int64(size))); m.Unpack(query) != nil {
			return
		}
		m.Response, m.RecursionAvailable = true, true
		if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
		}
		answer, _ := m.Pack()
		_, _ = server.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}()
	return client, nil
}

func TestRulesHoldAsAnAddressIsDialled(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	for _, c := range []struct {
		domains, host string
		want          Setting
	}{
		{"", "127.0.0.1", AllowPrivate},
		{"", "::ffff:127.0.0.1", AllowPrivate},
		{"", "rebound.test", AllowPrivate},
		{"allow_private: 127.0.0.1", "rebound.test", AllowPrivate},
		{"allow_private: 'nas.test:1'", "nas.test", AllowPrivate},
		{"allow_private: 'nas.test:" + port + "'", "NAS.test.", ""},
		{"allow_private: Bücher.test", "xn--bcher-kva.test", ""},
		{"allow_private: 127.0.0.1", "１２７。0。0。1", ""},
		{"allowlist: nas.test", "nas.test", AllowPrivate},
		{"allowlist: '*.a.test', allow_private: '*.test'", "www.a.test", ""},
		{"allowlist: '*.a.test', allow_private: '*.test'", "nota.test", Allowlist},
		{"denylist: a.test, allow_private: '*.test'", "WWW.A.test.", Denylist},
		{"denylist: 127.0.0.1, allow_private: '*.test'", "a.test", Denylist},
	} {
		cfg, err := parse(c.domains)
		if err != nil {
			t.Fatal(err)
		}
		d := NewDialer(cfg.Web)
		d.Resolver = &net.Resolver{PreferGo: true, Dial: toLoopback}
		d.Fence = func(to netip.AddrPort) error {
			if to.String() != listener.Addr().String() {
				return errFenced
			}
			return nil
		}
		conn, err := d.DialContext(t.Context(), "tcp", net.JoinHostPort(c.host, port))
		if refusal, _ := errors.AsType[Refusal](err); refusal.Setting != c.want || c.want == "" && err != nil {
			t.Errorf("%s with {%s}: got %v, want %q", c.host, c.domains, err, c.want)
		}
		if err == nil {
			_ = conn.Close()
		}
	}
}

func TestOddSpellingsAreRefused(t *testing.T) {
	for _, host := range []string{"", "127.1", "0x7f.0.0.1", "0177.0.0.1", "2130706433", "0x7f000001", "::1%lo", "a..test", "a.test..", "a/b.test", "a b.test"} {
		if normal, err := NewDialer(config.Web{}).Check(host); err == nil {
			t.Errorf("%q passed as %q", host, normal)
		}
	}
	for _, domains := range []string{"denylist: 'https://a.test'", "allowlist: 'a.*'", "allow_private: '*'", "allow_private: 'a.test:0'", "classifications: [{pattern: a.test}]"} {
		if _, err := parse(domains); err == nil {
			t.Errorf("%s was accepted", domains)
		}
	}
}

func TestTheNarrowestPatternGivesTheLevel(t *testing.T) {
	cfg, err := parse("classifications: [{pattern: '*.Corp.test', classification: internal}, {pattern: blog.corp.test, classification: public}]")
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]messages.Level{
		"A.b.corp.test.": messages.Internal, "blog.corp.test": messages.Public, "corp.test": messages.Public, "a.corp.test.other.test": messages.Public,
	} {
		if got := cfg.Web.Level(host); got != want {
			t.Errorf("%s is %s, want %s", host, got, want)
		}
	}
}
