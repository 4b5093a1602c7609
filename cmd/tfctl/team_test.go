package main

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"

	"triggerfish/messages"
)

func TestTeamFileIsReadHoweverItWasSaved(t *testing.T) {
	want := messages.TeamPlan{Name: "2027", Task: "🐟", LifeSeconds: 60, Members: []messages.MemberPlan{{Role: "no", IsLead: true, Ceiling: messages.Internal}}}
	for _, text := range []string{
		"\ufeff---\r\nname: 2027\r\ntask: 🐟\r\nmax_lifetime_seconds: 60\r\nmembers:\r\n- {role: no, is_lead: yes, classification_ceiling: Internal}\r\n---\r\n",
		"\ufeff{\n\t" + `"name":"2027","task":"\ud83d\udc1f","max_lifetime_seconds":60,"members":[{"role":"no","is_lead":true,"classification_ceiling":"internal"}]}`,
	} {
		if got, err := readTeamFile("-", strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for text, cause := range map[string]string{
		"# nothing":                             "empty",
		"name: a\nmembers: [{is_leader: true}]": "line 2: field is_leader",
		`{"members":[{"is_leader":true}]}`:      "is_leader",
		"classification_ceiling: secret":        "not a level",
		"name: a\n---\n{}":                      "one team",
		strings.Repeat("#", maxTeamFileBytes+1): "1 MiB",
	} {
		if _, err := readTeamFile("-", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60q gave %v, want %q", text, err, cause)
		}
	}
}

func TestWatchOutlastsARestartAndPrintsOnlyNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		team := messages.TeamStatus{Name: "a\x1b[2J\nb", State: messages.TeamRunning, Taint: messages.Public, Members: []messages.MemberStatus{
			{Role: "writer", State: messages.MemberActive, Taint: messages.Public, Doing: "thinking"},
		}}
		var out strings.Builder
		calls := 0
		got, err := (&teamView{out: &out}).follow(func() (messages.TeamStatus, error) {
			if calls++; calls == 50 {
				team.State = messages.TeamCompleted
			} else if calls > 3 {
				return messages.TeamStatus{}, errors.New("away")
			}
			return team, nil
		})
		if text := out.String(); err != nil || got.State != messages.TeamCompleted || strings.Count(text, "\n") != 3 || strings.Contains(text, "\x1b") {
			t.Fatalf("ended as %s, %v, after:\n%s", got.State, err, text)
		}
	})
}
