package whatsapp

import "context"

// Try proves the token, and names the number. It leaves the webhook's port alone.
func (n *Number) Try(ctx context.Context) (string, error) { return n.identify(ctx) }
