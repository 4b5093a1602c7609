// Package breakage breaks each rule of the gate, one at a time, and expects a
// test to fail. It changes no file: the compiler is given an overlay.
package breakage

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

var breaking = flag.Bool("break", false, "run the other tests against each broken rule, which takes minutes")

// breakage replaces the code of a rule.
type breakage struct{ rule, file, sound, broken string }

var breakages = []breakage{
	{"no read above clearance", "actors/gate/gate.go", "level.FlowsTo(s.Clearance) && s.Label", "s.Label"},
	{"touching counts as reading", "actors/gate/gate.go", "max(access.Reads.Level, access.Reaches)", "access.Reads.Level"},
	{"a result is judged too", "actors/session/calls.go", "gate.Read(s.subject(), shown.Level)", "gate.Read(s.subject(), messages.Public)"},
	{"an undeclared call is refused", "actors/gate/gate.go", "case !access.Reads.Level.Valid():", "case access.Reads.Level == 0:\nreturn allow\ncase false:"},
	{"the owner's targets", "actors/gate/gate.go", "max(access.Needs, messages.Stranger)", "messages.Stranger"},
	{"the agent's own controls are closed", "actors/gate/gate.go", `access.Closed != ""`, "false"},
	{"the owner's tools", "actors/session/world.go", "caller.Role < tool.For || ", ""},
	{"the channel caps clearance", "actors/gate/standing.go", "min(level, channel.Level)", "level"},
	{"the agent caps clearance", "actors/gate/standing.go", "cfg.Agents.ByID[s.Agent].Ceiling, ", ""},
	{"an errand's ceiling caps clearance", "actors/gate/standing.go", ", s.Ceiling)", ")"},
	{"an unproven sender is nobody", "actors/gate/standing.go", `case audience.Person == "":`, ""},
	{"raise before running", "actors/session/calls.go", "s.raise(access.Reads, s.cause(access))", ""},
	{"raise before revealing", "actors/session/calls.go", "s.raise(shown, s.cause(access))", ""},
	{"a level only rises", "messages/label.go", "max(l.Level, other.Level)", "map[bool]Level{true: l.Level, false: other.Level}[other.Level == 0]"},
	{"the mark stays", "messages/label.go", "l.Untrusted || other.Untrusted", "other.Untrusted"},
	{"a message carries its label", "actors/session/turn.go", `s.raise(in.Label, "a message from "+string(in.From))`, ""},
	{"an errand starts with its creator's label", "messages/errand.go", `s.Raise(c.Label, "started by "+string(c.Session), now)`, ""},
	{"no write-down", "actors/gate/gate.go", "s.Label.Level.FlowsTo(exit.Level)", "true"},
	{"no write-down of what a call itself reads", "actors/gate/gate.go", "access.Reads.Level > s.Label.Level", "false"},
	{"the outbox checks again", "actors/gate/outgoing.go", "if !decision.Allowed() {", "if false {"},
	{"a running call is judged", "actors/session/work.go", "if !decision.Allowed() {", "if false {"},
	{"an untrusted session asks", "actors/gate/act.go", "label.Untrusted || access.Reads.Untrusted", "access.Reads.Untrusted"},
	{"an untrusted input asks", "actors/gate/act.go", "label.Untrusted || access.Reads.Untrusted", "label.Untrusted"},
	{"an uncited URL is an act", "actors/gate/act.go", ` || access.URL != "" && !cited(access.URL)`, ""},
	{"some targets always ask", "actors/gate/act.go", "access.AlwaysAsks || ", ""},
	{"tool_approval asks", "actors/gate/act.go", " || cfg.Policy.Asks(tool)", ""},
	{"a yes is for those arguments", "actors/session/approval.go", "case slices.Contains(turn.Granted,", "case len(turn.Granted) > 0 || slices.Contains(turn.Granted,"},
	{"a yes is used once", "actors/session/turn.go", `s.record.Turn.Granted, s.record.Turn.Refusal = nil, ""`, ""},
	{"an approval expires", "actors/session/approval.go", "case !s.now.Before(asking.Expires):", "case false:"},
	{"a provider has a level", "actors/gate/models.go", "return level.FlowsTo(provider.MaxLevel)", "return known"},
	{"a pinned level keeps to its model", "actors/gate/models.go", " && (!isPinned || ref == pinned)", ""},
	{"a skill has a ceiling", "actors/gate/skills.go", "skill != nil && !skill.ActiveAt(level)", "skill != nil && false"},
	{"a skill narrows tools", "actors/gate/skills.go", "!(config.ToolChoice{Only: skill.Tools}).Has(tool)", "false"},
	{"a skill narrows domains", "actors/gate/skills.go", `access.Host != "" && `, "false && "},
}

var failedTest = regexp.MustCompile(`(?m)^--- FAIL: (\S+)`)

// Without -break this only keeps the table in step with the code.
func TestEachBrokenRuleFailsATest(t *testing.T) {
	for _, b := range breakages {
		t.Run(b.rule, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join(root, b.file))
			check(t, err)
			source, err := os.ReadFile(path)
			check(t, err)
			if n := strings.Count(string(source), b.sound); n != 1 {
				t.Fatalf("%s has %q %d times", b.file, b.sound, n)
			}
			if *breaking {
				t.Log("caught by", firstFailure(t, overlay(t, path, strings.Replace(string(source), b.sound, b.broken, 1))))
			}
		})
	}
}

func overlay(t *testing.T, path, source string) string {
	broken, listing := filepath.Join(t.TempDir(), "broken.go"), filepath.Join(t.TempDir(), "overlay.json")
	data, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: broken}})
	check(t, err)
	check(t, os.WriteFile(broken, []byte(source), 0o600))
	check(t, os.WriteFile(listing, data, 0o600))
	return listing
}

// firstFailure tries the quickest tests first. The overlay reaches the programs that ./test builds too.
func firstFailure(t *testing.T, overlay string) string {
	for _, pkg := range []string{"./actors/gate", "./actors/session", "./test"} {
		run := exec.CommandContext(t.Context(), "go", "test", "-failfast", "-vet=off", "-count=1", pkg)
		run.Dir, run.Env = root, append(os.Environ(), "GOFLAGS=-overlay="+overlay, "RAPID_NOFAILFILE=true")
		out, err := run.CombinedOutput()
		if failed := failedTest.FindSubmatch(out); failed != nil {
			return pkg + " " + string(failed[1])
		} else if err != nil {
			t.Fatalf("the tests did not run: %v\n%s", err, out)
		}
	}
	t.Fatal("no test failed")
	return ""
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
