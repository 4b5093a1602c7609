package config

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"triggerfish/messages"
)

// findChannel returns the section of a channel.
func findChannel(dir Dir, name string) (*yaml.Node, error) {
	data, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(dir, data)
	if err != nil {
		return nil, err
	}
	if channels := child(doc.root, nil, "channels"); channels != nil && name != messages.Terminal {
		if section := child(channels, keyPath{"channels"}, name); section != nil {
			return section, nil
		}
	}
	return nil, fmt.Errorf("there is no messaging channel %q: `tfctl config get channels` shows those that there are", name)
}

// Forget takes a person off a channel, as its owner and from its list, however
// the file spells their id.
func Forget(dir Dir, channel, person string) error {
	section, err := findChannel(dir, channel)
	if err != nil {
		return err
	}
	at, platform := keyPath{"channels", channel}, Platform(channel)
	if stated := child(section, at, "type"); stated != nil {
		platform = Platform(strings.ToLower(stated.Value))
	}
	isThem := func(n *yaml.Node) bool { return n != nil && platform.NormalID(n.Value) == platform.NormalID(person) }
	var changes []Change
	if isThem(child(section, at, platform.OwnerKey())) {
		// Set, not removed, so that it also holds against a merged-in value.
		changes = append(changes, Change{Path: at.with(platform.OwnerKey()), Value: "0"})
	}
	people := cmp.Or(child(section, at, "user_classifications"), &yaml.Node{})
	for _, e := range entries(people) {
		if isThem(e.key) {
			changes = append(changes, Change{Path: at.with("user_classifications", e.key.Value), Remove: true})
		}
	}
	if len(changes) == 0 {
		return fmt.Errorf("%q is not known on %s: `tfctl pair list` shows who is", person, channel)
	}
	if err := Edit(dir, changes...); err != nil {
		return err
	}
	if section, err = findChannel(dir, channel); err != nil {
		return err
	}
	for _, e := range entries(cmp.Or(child(section, at, "user_classifications"), &yaml.Node{})) {
		if isThem(e.key) {
			return fmt.Errorf("%s is still listed on %s, through the alias of line %d: edit the file by hand", person, channel, e.key.Line)
		}
	}
	return nil
}

// RemoveChannel takes a channel out of the file. It returns the names of the
// secrets that were stored for it, and that nothing else refers to.
func RemoveChannel(dir Dir, name string) (unused []string, err error) {
	section, err := findChannel(dir, name)
	if err != nil {
		return nil, err
	}
	if err := Edit(dir, Change{Path: []string{"channels", name}, Remove: true}); err != nil {
		return nil, err
	}
	rest, err := ReadText(dir.File())
	if err != nil {
		return nil, err
	}
	for _, e := range entries(section) {
		if secret := name + ":" + e.key.Value; e.value.Value == SecretPrefix+secret && !strings.Contains(rest, secret) {
			unused = append(unused, secret)
		}
	}
	return unused, nil
}
