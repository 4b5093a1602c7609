package email

import "context"

// Try logs in to both servers. It opens no mailbox and sends nothing.
func (a *Account) Try(ctx context.Context) (string, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	in := inbox{Account: a}
	if err := in.connect(ctx); err != nil {
		return "", err
	}
	defer in.client.Close()
	if err := in.logIn(); err != nil {
		return "", err
	}
	client, err := a.logInSMTP(ctx)
	if err != nil {
		return "", err
	}
	_ = client.Quit() // the login was all that mattered
	return a.address, nil
}
