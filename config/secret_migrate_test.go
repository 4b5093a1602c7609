package config

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// mapVault refuses the value "refused".
type mapVault map[string]string

func (v mapVault) Keep(name, value string) (string, func() error, error) {
	if value == "refused" {
		return "", nil, errors.New("the keychain is locked")
	}
	v[name] = value
	return name, func() error { delete(v, name); return nil }, nil
}

func migrateText(t *testing.T, text string) (after string, vault mapVault, err error) {
	t.Helper()
	dir, vault := Dir(t.TempDir()), mapVault{}
	if err := WriteFile(dir.File(), []byte(text)); err != nil {
		t.Fatal(err)
	}
	_, err = MigrateSecrets(dir, vault)
	data, _ := os.ReadFile(dir.File())
	return string(data), vault, err
}

func TestMigrationChangesOnlyTheValue(t *testing.T) {
	for _, c := range []struct{ before, after, value string }{
		{"x:\n  token:   abcd  # mine\n\n", "x:\n  token:   @  # mine\n\n", "abcd"},
		{"x: {é: 🐟, token: 'a''b',  n: 1}\r\n", "x: {é: 🐟, token: @,  n: 1}\r\n", "a'b"},
		{"\ufeffx: {token: \"a\\\"b\"}", "x: {token: @}", `a"b`},
		{"x:\n  token: &t !!str 1234\n  again: *t\n", "x:\n  token: &t !!str @\n  again: *t\n", "1234"},
		{"x:\n  token: |\n    one\n    two\n\n  n: 1\n", "x:\n  token: @\n\n  n: 1\n", "one\ntwo"},
		{"x:\n  token: one\n    two\n  n: 1\n", "x:\n  token: @\n  n: 1\n", "one two"},
		{"# was hunter2\nx: {token: hunter2}\n", "# was (hidden)\nx: {token: @}\n", "hunter2"},
	} {
		after, vault, err := migrateText(t, c.before)
		if want := strings.Replace(c.after, "@", `"secret:x:token"`, 1); err != nil || after != want || vault["x:token"] != c.value {
			t.Errorf("%q became %q, with %q stored: %v", c.before, after, vault, err)
		}
	}
}

func TestMigrationLeavesWhatIsNoSecret(t *testing.T) {
	const text = `tools: {floors: {get_token: INTERNAL}}
budget: {daily_tokens: 5}
mcp_servers:
  a: {command: x, args: [--max-tokens, "5", --key, /etc/k], env: {PATH: /bin, MAX_TOKENS: 9, USE_AUTH: true, API_KEY: "secret:k"}}
  b: {url: "https://example.com/mcp?team=1", headers: {Accept: text/plain}}
`
	if after, vault, err := migrateText(t, text); after != text || err != nil {
		t.Errorf("moved %v: %v", vault, err)
	}
}

func TestMigrationIsAllOrNothing(t *testing.T) {
	for text, cause := range map[string]string{
		"x: {token: fine, password: refused}\n": "locked",
		"x: {token: fine, password: ' pad'}\n":  "space",
	} {
		if after, vault, err := migrateText(t, text); err == nil || !strings.Contains(err.Error(), cause) || after != text || len(vault) > 0 {
			t.Errorf("%q, %v, %v", after, vault, err)
		}
	}
}

func TestMigrationSparesWhatARestoreSetAside(t *testing.T) {
	const text = "key: hunter2\npassword: hunter2\n"
	dir := Dir(t.TempDir())
	aside := func(name string) string { return dir.Join("backups", BeforeRestore+"1", name) }
	spared := map[string]bool{
		dir.File(): false, aside("triggerfish.yaml"): false,
		aside("data/audit.key"): true, aside("secrets.json"): true, aside("workspaces/main/triggerfish.yaml"): true,
	}
	for path := range spared {
		if err := WriteFile(path, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := MigrateSecrets(dir, mapVault{}); err != nil {
		t.Fatal(err)
	}
	for path, want := range spared {
		if after, _ := ReadText(path); (after == text) != want {
			t.Errorf("%s holds %q", path, after)
		}
	}
}

func FuzzSwapSecrets(f *testing.F) {
	f.Add("x:\n  token: &t |\n    one\n  b: [--key, 'two', *t] # one\n")
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := parseDocument("", []byte(text))
		if err != nil {
			return
		}
		found := doc.findSecrets()
		references := make([]string, len(found))
		for i := range references {
			references[i] = SecretPrefix + "n"
		}
		if swapped, err := doc.swapSecrets(found, references); err == nil {
			if after, err := parseDocument("", []byte(swapped)); err != nil || len(after.findSecrets()) > 0 {
				t.Errorf("%q became %q: %v", text, swapped, err)
			}
		}
	})
}
