package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// command is a slash command. Plain code answers it, and no model sees it.
type command struct {
	name, usage, help string
	urgent            bool // answered even while a turn is running
	ownerOnly         bool
	run               func(s *state, in messages.Inbound, arg string) (reply string, err error)
}

var commands []command

func init() { // /help reads the list that it is in
	commands = []command{
		{name: "new", help: "start a clean session", run: (*state).commandNew},
		{name: "aside", usage: " TEXT", help: "answer just these words in a clean session, with the web open", run: (*state).commandAside},
		{name: "rewind", help: "go back to before the turn in which the level last rose", run: (*state).commandRewind},
		{name: "compact", help: "replace the history with a summary; the transcript is kept", run: (*state).commandCompact},
		{name: "why", help: "list what raised this session's label", urgent: true, run: (*state).commandWhy},
		{name: "classify", usage: " LEVEL", help: "raise this session's label, before you type something sensitive", ownerOnly: true, run: (*state).commandClassify},
		{name: "approve", usage: " [ID]", help: "let the calls that are waiting run", urgent: true, ownerOnly: true, run: (*state).commandAnswer},
		{name: "deny", usage: " [ID]", help: "refuse them", urgent: true, ownerOnly: true, run: (*state).commandAnswer},
		{name: "stop", help: "stop the turn that is running", urgent: true, run: (*state).commandStop},
		{name: "status", help: "show the model, label and clearance", urgent: true, run: (*state).commandStatus},
		{name: "help", help: "show this list", urgent: true, run: (*state).commandHelp},
	}
}

// parseCommand takes a slash and a word of letters as a command, known or not,
// so that a mistyped /classify never passes for a message. A path such as
// /etc/hosts or /notes.txt is no command.
func parseCommand(in *messages.Inbound) (cmd command, arg string, isCommand bool) {
	name, found := strings.CutPrefix(strings.TrimSpace(in.Text), "/")
	if !found || in.From != "" {
		return cmd, "", false
	}
	if end := strings.IndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		name, arg = name[:end], name[end:]
	}
	if name == "" || strings.IndexAny(arg, "/._-0123456789") == 0 && !strings.EqualFold(name, "classify") {
		return cmd, "", false
	}
	arg = strings.TrimSpace(strings.TrimLeft(arg, ":="))
	if name = strings.ToLower(name); name == "clear" {
		name = "new"
	}
	if i := slices.IndexFunc(commands, func(c command) bool { return c.name == name }); i >= 0 {
		return commands[i], arg, true
	}
	return command{name: name, urgent: true}, arg, true
}

func skipsQueue(in messages.Inbound) bool {
	cmd, _, _ := parseCommand(&in)
	return cmd.urgent || in.Answer != nil || in.Dismiss
}

// obey answers the command at a place in the queue.
func (s *state) obey(i int) {
	in := s.queue[i]
	switch {
	case in.Answer != nil:
		s.hearAnswer(i)
		return
	case in.Dismiss:
		s.dismiss(i)
		return
	}
	cmd, arg, _ := parseCommand(&in)
	var reply string
	var err error
	switch {
	case cmd.run == nil:
		err = fmt.Errorf("there is no command /%s: /help lists them. To send it as a message, put a word before it", cmd.name)
	case cmd.ownerOnly && !in.FromOwner:
		err = fmt.Errorf("only the owner may use /%s", cmd.name)
	case cmd.usage == "" && arg != "" && !cmd.urgent:
		err = fmt.Errorf("/%s takes no words after it: send them as a message of their own", cmd.name)
	default:
		reply, err = cmd.run(s, in, arg)
	}
	i = slices.IndexFunc(s.queue, func(queued messages.Inbound) bool { return queued.Seq == in.Seq })
	switch {
	case err != nil:
		s.finish(i, failed(err.Error()))
	case s.record.Turn.Inbound != in.Seq: // else it has begun a turn
		s.finish(i, answered(reply))
	}
}

func (s *state) commandCompact(in messages.Inbound, _ string) (string, error) {
	s.record.Turn = messages.Turn{Inbound: in.Seq, Compacting: true}
	s.takeUp()
	return "", nil
}

// commandAnswer only reports: the directory has carried the answer to the session that asked.
func (*state) commandAnswer(in messages.Inbound, _ string) (string, error) {
	if in.Refused != "" {
		return "", in.Refused
	}
	if cmd, _, _ := parseCommand(&in); cmd.name == "approve" {
		return "Approved.", nil
	}
	return "Denied.", nil
}

func (s *state) commandWhy(messages.Inbound, string) (string, error) {
	if len(s.record.Rises) == 0 {
		return "This session is PUBLIC: nothing has raised its label.", nil
	}
	lines := []string{fmt.Sprintf("This session is %s. It started at PUBLIC and rose:", s.record.Label)}
	for _, rise := range s.record.Rises {
		lines = append(lines, fmt.Sprintf("- %s to %s: %s", rise.At.Local().Format("2 Jan 15:04"), rise.To, rise.Cause))
	}
	return strings.Join(lines, "\n"), nil
}

func (s *state) commandClassify(_ messages.Inbound, arg string) (string, error) {
	level, err := messages.ParseLevel(arg)
	if err != nil {
		return "", fmt.Errorf("/classify takes one level and nothing else: PUBLIC, INTERNAL, CONFIDENTIAL or RESTRICTED. The session is still %s", s.record.Label.Level)
	}
	if level < s.record.Label.Level {
		return "", fmt.Errorf("this session is %s, and a label only rises. Start a clean session with /new", s.record.Label.Level)
	}
	if decision := gate.Read(s.subject(), level); !decision.Allowed() {
		return "", errors.New(decision.Reason)
	}
	s.raise(messages.Label{Level: level}, "/classify")
	for i := range s.record.Rises { // /rewind does not cross this
		s.record.Rises[i].Before = nil
	}
	return fmt.Sprintf("This session is now %s.", level), nil
}

func (s *state) commandStop(in messages.Inbound, _ string) (string, error) {
	if _, _, isCommand := parseCommand(&s.queue[0]); s.record.Turn.Inbound == 0 && (isCommand || s.queue[0].Seq > in.Seq) {
		return "Nothing is running.", nil
	}
	s.endTurn(cancelled)
	return "Stopped.", nil
}

func (s *state) commandStatus(messages.Inbound, string) (string, error) {
	model := "none that may see this level"
	if chain := gate.Models(s.world.Config.Models, s.record.Label.Level, s.model()); len(chain) > 0 {
		model = chain[0].String()
	}
	return fmt.Sprintf("- Session: %s\n- Model: %s\n- Label: %s\n- Clearance: %s\n- Entries: %d\n- Messages in hand: %d",
		s.record.ID, model, s.record.Label, s.subject().Clearance, s.record.Len(), len(s.queue)-1), nil
}

func (s *state) commandHelp(in messages.Inbound, _ string) (string, error) {
	var lines []string
	for _, cmd := range commands {
		if in.FromOwner || !cmd.ownerOnly {
			lines = append(lines, fmt.Sprintf("- /%s%s: %s", cmd.name, cmd.usage, cmd.help))
		}
	}
	return strings.Join(lines, "\n"), nil
}

// model is the session's own model, which its label may overrule.
func (s *state) model() messages.ModelRef {
	return cmp.Or(s.record.Errand.Model, s.world.Config.Agents.ByID[s.record.Agent].Model)
}
