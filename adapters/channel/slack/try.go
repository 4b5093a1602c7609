package slack

import "context"

// Try proves both tokens, and names the bot. It opens no socket, as Slack would
// send some of the messages there.
func (b *Bot) Try(ctx context.Context) (string, error) {
	self, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return "", explain(err, "botToken")
	}
	_, _, err = b.api.StartSocketModeContext(ctx)
	return "@" + self.User, explain(err, "appToken")
}
