package session

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// handler answers one of messages.SlashCommands, in plain code that no model
// sees. It is nil for any other name.
func (s *state) handler(name string) func(in messages.Inbound, arg string) (reply string, err error) {
	switch name {
	case "new":
		return s.commandNew
	case "aside":
		return s.commandAside
	case "rewind":
		return s.commandRewind
	case "compact":
		return s.commandCompact
	case "why":
		return s.commandWhy
	case "classify":
		return s.commandClassify
	case "approve", "deny":
		return s.commandAnswer
	case "stop":
		return s.commandStop
	case "status":
		return s.commandStatus
	case "help":
		return s.commandHelp
	}
	return nil
}

// parseCommand takes a slash and a word of letters as a command, known or not,
// so that a mistyped /classify never passes for a message. A path such as
// /etc/hosts or /notes.txt is no command.
func parseCommand(in *messages.Inbound) (cmd messages.SlashCommand, arg string, isCommand bool) {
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
	if i := slices.IndexFunc(messages.SlashCommands, func(c messages.SlashCommand) bool { return c.Name == name }); i >= 0 {
		return messages.SlashCommands[i], arg, true
	}
	return messages.SlashCommand{Name: name, Urgent: true}, arg, true
}

func skipsQueue(in messages.Inbound) bool {
	cmd, _, _ := parseCommand(&in)
	return cmd.Urgent || in.Answer != nil || in.Dismiss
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
	switch handle := s.handler(cmd.Name); {
	case handle == nil:
		err = fmt.Errorf("there is no command /%s: /help lists them. To send it as a message, put a word before it", cmd.Name)
	case cmd.OwnerOnly && !in.FromOwner:
		err = fmt.Errorf("only the owner may use /%s", cmd.Name)
	case cmd.Usage == "" && arg != "" && !cmd.Urgent:
		err = fmt.Errorf("/%s takes no words after it: send them as a message of their own", cmd.Name)
	default:
		reply, err = handle(in, arg)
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
	if cmd, _, _ := parseCommand(&in); cmd.Name == "approve" {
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
	if first, permitted := gate.FirstModel(s.world.Config.Models, s.record.Label.Level, s.model()); permitted {
		model = first.String()
	}
	return fmt.Sprintf("- Session: %s\n- Model: %s\n- Label: %s\n- Clearance: %s\n- Entries: %d\n- Messages in hand: %d",
		s.record.ID, model, s.record.Label, s.subject().Clearance, s.record.Len(), len(s.queue)-1), nil
}

func (s *state) commandHelp(in messages.Inbound, _ string) (string, error) {
	var lines []string
	for _, cmd := range messages.SlashCommands {
		if in.FromOwner || !cmd.OwnerOnly {
			lines = append(lines, fmt.Sprintf("- /%s%s: %s", cmd.Name, cmd.Usage, cmd.Help))
		}
	}
	return strings.Join(lines, "\n"), nil
}
