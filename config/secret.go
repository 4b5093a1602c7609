package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// SecretPrefix starts a reference to a stored secret.
const SecretPrefix = "secret:"

// hidden stands where a secret would have been shown.
const hidden = "(hidden)"

// SecretName reports whether the setting at path is a key, token or password,
// and gives the name under which it is usually stored.
func SecretName(path []string) (string, bool) {
	if len(path) == 0 {
		return "", false
	}
	key := strings.ToLower(path[len(path)-1])
	endings := []string{"key", "token", "password", "secret", "authorization"}
	if path[0] == "filesystem" || !slices.ContainsFunc(endings, func(end string) bool { return strings.HasSuffix(key, end) }) {
		return "", false
	}
	name := strings.ReplaceAll(strings.Join(path, ":"), ":api_key", ":apiKey")
	if rest, ok := strings.CutPrefix(name, "models:providers:"); ok {
		return "provider:" + rest, true
	}
	return strings.TrimPrefix(name, "channels:"), true
}

func (r *reader) secret(name string) (string, error) {
	if name = strings.TrimSpace(name); name == "" {
		return "", errors.New(`the secret's name is missing: write "secret:NAME"`)
	}
	value, err := r.source.Get(name)
	if err != nil {
		return "", err
	}
	if value = strings.TrimSpace(value); value == "" {
		return "", fmt.Errorf("the secret %s is empty: store it with `tfctl config set-secret %[1]s`", name)
	}
	r.secrets = append(r.secrets, value)
	return value, nil
}

// plainSecrets finds the secrets that are written out at or below a node. Any
// value in a program's environment, or in a header, may be one.
func plainSecrets(n *yaml.Node, at keyPath) (found []*yaml.Node) {
	switch n.Kind {
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			found = append(found, plainSecrets(unalias(n.Content[i+1]), at.with(n.Content[i].Value))...)
		}
	case yaml.SequenceNode:
		for _, item := range n.Content {
			found = append(found, plainSecrets(unalias(item), at)...)
		}
	default:
		_, named := SecretName(at)
		inEnvironment := len(at) > 1 && (at[len(at)-2] == "env" || at[len(at)-2] == "headers")
		if (named || inEnvironment) && !isNull(n) && n.Value != "" && !strings.HasPrefix(n.Value, SecretPrefix) {
			found = append(found, n)
		}
	}
	return found
}

// hideSecrets blanks the plain secrets in the tree, and reports whether there were any.
func (d *document) hideSecrets() bool {
	found := plainSecrets(d.root, nil)
	for _, n := range found {
		n.SetString(hidden)
	}
	return len(found) > 0
}
