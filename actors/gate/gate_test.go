package gate

import (
	"fmt"
	"strings"
	"testing"

	"triggerfish/config"
	"triggerfish/messages"
)

func at(level messages.Level) messages.Label { return messages.Label{Level: level} }

func TestCall(t *testing.T) {
	const public, internal, confidential, restricted = messages.Public, messages.Internal, messages.Confidential, messages.Restricted
	subject := Subject{Standing: messages.Standing{Role: messages.Guest, Clearance: confidential}, Label: at(internal), RaisedBy: "read_file notes"}
	exit := func(level messages.Level) *messages.Exit { return &messages.Exit{Name: "there", Level: level} }
	for name, test := range map[string]struct {
		access messages.Access
		want   messages.Verdict
		says   string
	}{
		"a read at clearance":          {messages.Access{Reads: at(confidential)}, messages.Allowed, ""},
		"a read above it":              {messages.Access{Reads: at(restricted)}, messages.AboveClearance, "is RESTRICTED, and this conversation is cleared for CONFIDENTIAL"},
		"a blind write above it":       {messages.Access{Reads: at(public), Reaches: restricted, Exit: exit(restricted)}, messages.AboveClearance, "above clearance"},
		"a write at the label":         {messages.Access{Reads: at(public), Exit: exit(internal)}, messages.Allowed, ""},
		"a write below it":             {messages.Access{Reads: at(public), Exit: exit(public)}, messages.WriteDown, "INTERNAL (raised by read_file notes), and there is PUBLIC"},
		"a copy down in a single call": {messages.Access{Reads: at(confidential), Exit: exit(internal)}, messages.WriteDown, "write-down blocked"},
		"an exit with no level":        {messages.Access{Reads: at(public), Exit: exit(0)}, messages.WriteDown, "UNKNOWN"},
		"an exit beyond the levels":    {messages.Access{Reads: at(public), Exit: exit(9)}, messages.WriteDown, "UNKNOWN"},
		"nothing declared":             {messages.Access{}, messages.Forbidden, "did not declare"},
		"the owner's alone":            {messages.Access{Reads: at(public), Needs: messages.Owner}, messages.Forbidden, "only the owner"},
		"closed to all":                {messages.Access{Reads: at(public), Closed: "a control"}, messages.Forbidden, "a control"},
	} {
		if got := touch(subject, test.access); got.Verdict != test.want || !strings.Contains(got.Reason, test.says) {
			t.Errorf("%s: %s %q, want %s %q", name, got.Verdict, got.Reason, test.want, test.says)
		}
	}
	if touch(Subject{}, messages.Access{Reads: at(public)}).Allowed() {
		t.Error("the zero subject may read")
	}
}

func TestModels(t *testing.T) {
	ref := func(provider string) messages.ModelRef { return messages.ModelRef{Provider: provider, Model: "m"} }
	cfg := config.Models{
		Primary:  ref("cloud"),
		Failover: []messages.ModelRef{ref("cheap"), ref("vault"), ref("other")},
		ByLevel:  map[messages.Level]messages.ModelRef{messages.Restricted: ref("local")},
		Providers: map[string]config.Provider{
			"cloud": {}, "other": {}, "local": {}, "cheap": {MaxLevel: messages.Public}, "vault": {MaxLevel: messages.Restricted},
		},
	}
	for _, test := range []struct {
		level           messages.Level
		preferred, want string
	}{
		{messages.Public, "cloud", "[cloud/m cheap/m vault/m other/m]"},
		{messages.Public, "cheap", "[cheap/m vault/m other/m]"},
		{messages.Internal, "cheap", "[cloud/m vault/m other/m]"},
		{messages.Restricted, "other", "[local/m vault/m]"},
		{messages.Public, "gone", "[cloud/m cheap/m vault/m other/m]"},
		{0, "cloud", "[]"},
	} {
		if got := fmt.Sprint(Models(cfg, test.level, ref(test.preferred))); got != test.want {
			t.Errorf("%s preferring %s: %s, want %s", test.level, test.preferred, got, test.want)
		}
	}
}
