package telegram

import "context"

// Try proves the token, and names the bot. It does not poll, which would cut
// off a running daemon.
func (b *Bot) Try(ctx context.Context) (string, error) {
	me, err := b.identify(ctx)
	if err != nil {
		return "", err
	}
	return "@" + me.Username, nil
}
