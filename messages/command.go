package messages

// SlashCommand describes a command that works in every conversation.
type SlashCommand struct {
	Name      string `json:"name"`
	Usage     string `json:"usage"`
	Help      string `json:"help"`
	Urgent    bool   `json:"-"` // answered even while a turn is running
	OwnerOnly bool   `json:"-"`
}

// ListCommands gives SlashCommands.
const ListCommands Method[None, []SlashCommand] = "commands.list"

// SlashCommands lists the commands, in the order of /help.
var SlashCommands = []SlashCommand{
	{Name: "new", Help: "start a clean session"},
	{Name: "aside", Usage: " TEXT", Help: "answer just these words in a clean session, with the web open"},
	{Name: "rewind", Help: "go back to before the turn in which the level last rose"},
	{Name: "compact", Help: "replace the history with a summary; the transcript is kept"},
	{Name: "why", Help: "list what raised this session's label", Urgent: true},
	{Name: "classify", Usage: " LEVEL", Help: "raise this session's label, before you type something sensitive", OwnerOnly: true},
	{Name: "approve", Usage: " [ID]", Help: "let the calls that are waiting run", Urgent: true, OwnerOnly: true},
	{Name: "deny", Usage: " [ID]", Help: "refuse them", Urgent: true, OwnerOnly: true},
	{Name: "stop", Help: "stop the turn that is running", Urgent: true},
	{Name: "status", Help: "show the model, label and clearance", Urgent: true},
	{Name: "help", Help: "show this list", Urgent: true},
}
