package router

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// script fails a provider's calls with its faults in turn, and then answers.
type script struct {
	faults []messages.ModelError
	log    *[]string
	start  time.Time
}

func (s *script) Complete(_ context.Context, req messages.ModelRequest, _ func(string)) (messages.ModelReply, error) {
	*s.log = append(*s.log, fmt.Sprint(req.Model.Provider, "@", time.Since(s.start)))
	if len(s.faults) == 0 {
		return messages.ModelReply{Text: "ok"}, nil
	}
	fault := s.faults[0]
	s.faults, fault.Model = s.faults[1:], req.Model
	return messages.ModelReply{}, &fault
}

func TestTwoCallsInARow(t *testing.T) {
	type faults = []messages.ModelError
	down := messages.ModelError{Fault: messages.ServerError}
	limited := messages.ModelError{Fault: messages.RateLimited, RetryAfter: time.Minute}
	for name, test := range map[string]struct {
		a, b     faults
		failover bool
		want     string
	}{
		"a 429 cools the model for every call": {a: faults{limited}, failover: true, want: "[a@0s b@0s ok b@0s ok]"},
		"alone, it is waited out":              {a: faults{limited}, want: "[a@0s a@1m0s ok a@1m0s ok]"},
		"unless that would take too long":      {a: faults{{Fault: messages.RateLimited, RetryAfter: time.Hour}}, want: "[a@0s failed failed]"},
		"a 400 is never retried":               {a: faults{{Fault: messages.BadRequest}}, failover: true, want: "[a@0s failed a@0s ok]"},
		"pauses double, and retries run out":   {a: faults{down, down, down}, want: "[a@0s a@1s a@3s failed a@3s ok]"},
		"a broken fallback is passed over":     {a: faults{down, down}, b: faults{{Fault: messages.KeyRejected}}, failover: true, want: "[a@0s b@0s a@1s a@3s ok a@3s ok]"},
		"each round tries every model":         {a: faults{down, down}, b: faults{down}, failover: true, want: "[a@0s b@0s a@1s b@1s ok a@1s ok]"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var log []string
				cfg := config.Models{
					Primary:   messages.ModelRef{Provider: "a"},
					Providers: map[string]config.Provider{"a": {}, "b": {}},
					Retry:     config.Retry{MaxRetries: 2, Delay: time.Second, Conditions: []messages.Fault{messages.RateLimited, messages.ServerError}},
				}
				if test.failover {
					cfg.Failover = []messages.ModelRef{{Provider: "b"}}
				}
				providers := map[string]Provider{"a": &script{test.a, &log, time.Now()}, "b": &script{test.b, &log, time.Now()}}
				router := New(cfg, providers, &books{}, func(messages.Event) {})
				for range 2 {
					reply, err := router.Complete(t.Context(), Call{Label: messages.Label{Level: messages.Public}})
					if err != nil {
						reply.Text = "failed"
					}
					log = append(log, reply.Text)
				}
				if got := fmt.Sprint(log); got != test.want {
					t.Errorf("got %s, want %s", got, test.want)
				}
			})
		})
	}
}
