package gate

import (
	"testing"

	"triggerfish/messages"
)

func TestSkillsOnlyNarrow(t *testing.T) {
	const public, internal, confidential = messages.Public, messages.Internal, messages.Confidential
	web := messages.Skill{Ceiling: internal, Tools: []string{"web_*", "web_search"}, Domains: []string{"a.example"}}
	other := messages.Skill{Domains: []string{"b.example"}}
	for name, test := range map[string]struct {
		level  messages.Level
		skills []messages.Skill
		tool   string
		access messages.Access
		want   messages.Verdict
	}{
		"at the ceiling":      {internal, nil, "read_skill", messages.Access{Skill: &web}, messages.Allowed},
		"above it":            {confidential, nil, "read_skill", messages.Access{Skill: &web}, messages.WriteDown},
		"another skill":       {public, []messages.Skill{web}, "read_skill", messages.Access{Skill: &other}, messages.Allowed},
		"another tool":        {public, []messages.Skill{web}, "cron", messages.Access{}, messages.Forbidden},
		"no tools":            {public, []messages.Skill{{Tools: []string{}}}, "cron", messages.Access{}, messages.Forbidden},
		"once withdrawn":      {confidential, []messages.Skill{web}, "cron", messages.Access{}, messages.Allowed},
		"below its domain":    {public, []messages.Skill{web}, "web_fetch", messages.Access{Host: "x.a.example"}, messages.Allowed},
		"a like name":         {public, []messages.Skill{web}, "web_fetch", messages.Access{Host: "xa.example"}, messages.Forbidden},
		"two skills":          {public, []messages.Skill{web, other}, "web_fetch", messages.Access{Host: "b.example"}, messages.Forbidden},
		"a declared search":   {public, []messages.Skill{web}, "web_search", messages.Access{Host: "s.example"}, messages.Allowed},
		"an undeclared one":   {public, []messages.Skill{other}, "web_search", messages.Access{Host: "s.example"}, messages.Forbidden},
		"still no write-down": {internal, []messages.Skill{web}, "web_fetch", messages.Access{Host: "a.example", Exit: &messages.Exit{Level: public}}, messages.WriteDown},
	} {
		test.access.Reads = at(public)
		subject := Subject{Standing: messages.Standing{Role: messages.Owner, Clearance: confidential}, Label: at(test.level), Skills: test.skills}
		if got := Tool(subject, test.tool, test.access); got.Verdict != test.want {
			t.Errorf("%s: %+v, want %s", name, got, test.want)
		}
	}
}
