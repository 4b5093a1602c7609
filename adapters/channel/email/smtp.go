package email

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"triggerfish/messages"
)

// idPrefix begins the Message-ID of each mail of ours.
const idPrefix = "triggerfish."

// Send returns the mail's Message-ID, which is the same when a post is tried again.
func (a *Account) Send(ctx context.Context, post messages.Post) (string, error) {
	if !plainAddress().MatchString(post.To.Chat) {
		return "", &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "the recipient is not a mail address"}
	}
	id := idPrefix + digest(a.address, post.To.Chat, post.Key) + "@" + domainOf(a.address)
	letter, err := a.compose(post, id)
	if err != nil {
		return "", &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "the mail could not be composed"}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := a.logInSMTP(ctx)
	if err != nil {
		return "", err
	}
	if err := client.SendMail(a.address, []string{post.To.Chat}, bytes.NewReader(letter)); err != nil {
		return "", a.notSent(err)
	}
	client.CommandTimeout = time.Second
	_ = client.Quit() // the mail has been accepted
	return id, nil
}

// checkSMTP shows a wrong password before there is a reply to send. An outage
// of that server is no reason to stop reading.
func (a *Account) checkSMTP(ctx context.Context) error {
	ctx, hangUp := context.WithTimeout(ctx, dialWithin)
	defer hangUp()
	client, err := a.logInSMTP(ctx)
	if err == nil {
		_ = client.Quit() // the login was all that mattered
	} else if failure, ok := errors.AsType[*messages.ChannelError](err); ok && failure.Mishap == messages.Misconfigured {
		return err
	}
	return nil
}

func (a *Account) logInSMTP(ctx context.Context) (*smtp.Client, error) {
	conn, err := a.smtp.dial(ctx)
	if err != nil {
		return nil, err
	}
	var client *smtp.Client
	if a.smtp.security != startTLS {
		client = smtp.NewClient(conn)
	} else if client, err = smtp.NewClientStartTLS(conn, a.smtp.tls); err != nil {
		return nil, a.smtp.noTLS(err)
	}
	if err := client.Hello(domainOf(a.address)); err != nil {
		return nil, a.smtp.failed("did not greet us", err)
	}
	if offered, _ := client.Extension("AUTH"); !offered || a.smtp.Password == "" {
		return client, nil
	}
	login := sasl.NewPlainClient("", a.smtp.User, a.smtp.Password)
	if !client.SupportsAuth(sasl.Plain) {
		login = sasl.NewLoginClient(a.smtp.User, a.smtp.Password)
	}
	if err := client.Auth(login); err != nil {
		if reply, ok := errors.AsType[*smtp.SMTPError](err); ok && !reply.Temporary() {
			return nil, a.smtp.loginRefused()
		}
		return nil, a.smtp.failed("could not check the login", err)
	}
	return client, nil
}

// notSent goes by the codes of RFC 5321 and RFC 3463.
func (a *Account) notSent(err error) error {
	reply, ok := errors.AsType[*smtp.SMTPError](err)
	if !ok {
		return a.smtp.failed("stopped answering", err)
	}
	failure := a.smtp.failed(fmt.Sprintf("refused the mail with code %d", reply.Code), nil)
	switch {
	case reply.Code == 530:
		return a.smtp.loginRefused()
	case reply.EnhancedCode == smtp.EnhancedCode{5, 4, 5}: // Gmail's daily quota
		failure.RetryAfter = time.Hour
	case reply.Temporary() && reply.EnhancedCode[1] == 7: // a policy, such as a rate limit
		failure.RetryAfter = sendEvery
	case !reply.Temporary():
		failure.Mishap = messages.Undeliverable
		failure.Advice = "Check the recipient, and that the server lets this account send as fromAddress."
	}
	return failure
}
