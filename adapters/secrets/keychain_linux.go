package secrets

import (
	"errors"
	"slices"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"
	secretservice "github.com/zalando/go-keyring/secret_service"
)

const (
	busName = "org.freedesktop.secrets"
	busPath = "/org/freedesktop/secrets"
)

// connect reaches the Secret Service. It looks for a running bus first, as
// go-keyring would launch one that outlives us.
func connect() (*secretservice.SecretService, error) {
	probe, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return nil, errNoKeychain
	}
	_ = probe.Close()
	keychain, err := secretservice.NewSecretService()
	if err != nil {
		return nil, err
	}
	err = keychain.Object(busName, busPath).Call("org.freedesktop.DBus.Peer.Ping", 0).Err
	if refusal, ok := errors.AsType[dbus.Error](err); ok && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown" {
		return nil, errNoKeychain
	}
	return keychain, err
}

// find lists a secret's items, unlocked: ours, which go-keyring files under
// "username", then the TypeScript Triggerfish's, under "key".
func find(name string) (*secretservice.SecretService, []dbus.ObjectPath, error) {
	keychain, err := connect()
	if err != nil {
		return nil, nil, err
	}
	var items []dbus.ObjectPath
	for _, attribute := range []string{"username", "key"} {
		var open, locked []dbus.ObjectPath
		query := map[string]string{"service": service, attribute: name}
		if err := keychain.Object(busName, busPath).Call("org.freedesktop.Secret.Service.SearchItems", 0, query).Store(&open, &locked); err != nil {
			return nil, nil, err
		}
		for _, item := range locked {
			if keychain.Unlock(item) != nil {
				return nil, nil, ErrLocked
			}
		}
		items = slices.Concat(items, open, locked)
	}
	if len(items) == 0 {
		return nil, nil, ErrNotFound
	}
	return keychain, items, nil
}

func keychainGet(name string) (string, error) {
	keychain, items, err := find(name)
	if err != nil {
		return "", err
	}
	session, err := keychain.OpenSession()
	if err != nil {
		return "", err
	}
	defer func() { _ = keychain.Close(session) }()
	secret, err := keychain.GetSecret(items[0], session.Path())
	if err != nil {
		return "", err
	}
	return string(secret.Value), nil
}

func keychainSet(name, value string) error {
	keychain, err := connect()
	if err != nil {
		return err
	}
	collection := keychain.GetLoginCollection()
	if _, err := collection.GetProperty("org.freedesktop.Secret.Collection.Locked"); err != nil {
		return errNoKeychain // the service is installed, and nobody has made a keyring
	}
	if keychain.Unlock(collection.Path()) != nil {
		return ErrLocked
	}
	return keyring.Set(service, name, value)
}

func keychainDelete(name string) error {
	keychain, items, err := find(name)
	for _, item := range items {
		err = errors.Join(err, keychain.Delete(item))
	}
	return err
}
