package messages

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// ToolSpec is what a model is told about a tool.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments, an object
}

// Tool is something that a model can call. A tool decides nothing: Plan
// declares what a call would touch, and the gate says whether it runs.
type Tool struct {
	Spec *ToolSpec
	For  Role // the least role that is offered the tool
	// Offered, if set, narrows that further.
	Offered func(Caller) bool
	// Plan resolves a call's arguments. It changes nothing, and its error
	// tells only of the arguments: whatever is learnt from the thing that they
	// name, even that it is missing, is for Run to say.
	Plan func(ctx context.Context, caller Caller, args string) (Plan, error)
}

// Caller is the session that makes a call, as it stands at that moment.
type Caller struct {
	Standing
	Session  SessionID
	Agent    string
	Audience Audience
	Label    Label
	Errand   Errand
	Hops     int // of the message that it is answering
	Skills   []Skill
	Canvas   string // as in Session
	// Has reports whether the session is offered a tool that matches a pattern.
	Has func(pattern string) bool
	// Step is the number that the call's result will have in the transcript.
	Step uint64
	// Room is how many bytes of the call's result are shown before it is cut. Zero is unknown.
	Room int
	// Judge is for Run. It asks the gate about something that only running shows,
	// such as where a redirect leads, and its error is [Blocked]. Reads must hold
	// all that the call has read so far.
	Judge func(Access) error
}

// Blocked is the gate's refusal of a call that is already running.
type Blocked string

func (b Blocked) Error() string { return string(b) }

// Plan is a call that is ready to run.
type Plan struct {
	Access Access
	// Run carries the call out. Its error is shown to the model, and counts as
	// data at the level that Access reaches.
	Run func(ctx context.Context) (Result, error)
}

// FileReader plans to read a file under the same rules as read_file.
type FileReader func(caller Caller, path string, use func(context.Context, io.Reader) (string, error)) (Plan, error)

// Access declares what a call touches. The zero Access is refused.
type Access struct {
	// Target names the thing touched, such as a resolved path.
	Target string
	// Reads is the label of what the call takes in. The session rises to it
	// before the call runs. A call that takes in nothing reads at Public. The
	// mark of what only comes back, such as a web page, goes in the Result.
	Reads Label
	// Reaches is the level of a thing that the call touches without reading it,
	// if that is above Reads. It must be within the session's clearance.
	Reaches Level
	// Exit is where the session's data goes, if anywhere.
	Exit *Exit
	// Changes says that running the call twice is not the same as once.
	Changes bool
	// Resumes says that Run knows its own work by CallName, and so may be run
	// again after a crash.
	Resumes bool
	// Acts says that an untrusted session needs the owner's yes, which
	// allow_untrusted can give in advance for targets that match On.
	Acts bool
	On   string
	// Host is the host that the call reaches over the network, if one.
	Host string
	// Skill is the skill that the call reads from.
	Skill *Skill
	// URL is an address that the call fetches. That acts, unless it was cited.
	URL string
	// AlwaysAsks says that any session needs the owner's yes, each time.
	AlwaysAsks bool
	// Needs is the least role that may touch this target, if above the tool's.
	Needs Role
	// Closed, if set, says why no session may touch this target.
	Closed string
}

// Exit is a place that data goes to.
type Exit struct {
	Name  string
	Level Level
}

// Result is what a call found.
type Result struct {
	Text string
	// Label is what running the call showed about Text beyond Access.Reads,
	// such as a search that matched an untrusted file.
	Label Label
	// Citable says that Text is an outsider's, and echoes none of the arguments.
	Citable bool
	// Activates says that Text is the instructions of Access.Skill.
	Activates bool
	// Canvas, if set, takes the place of the session's.
	Canvas *Canvas
	// Final, if set, ends the turn with these words as the errand's result.
	Final *string
	// Send is a message for the call's Exit. It goes into the outbox in the
	// same commit as the result, under the session's label.
	Send *Outgoing
}

var schemaOptions = &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[json.RawMessage](): {Type: "object"},
	reflect.TypeFor[Level]():           {Type: "string", Enum: []any{levelNames[0], levelNames[1], levelNames[2], levelNames[3]}},
}}

// NewTool makes a tool whose schema comes from the type of its arguments.
// Fields without omitzero are required, and a jsonschema tag describes one.
func NewTool[Args any](name, description string, role Role, plan func(context.Context, Caller, Args) (Plan, error)) Tool {
	schema := must(jsonschema.For[Args](schemaOptions))
	return Tool{
		Spec: &ToolSpec{Name: name, Description: description, Schema: must(json.Marshal(schema))},
		For:  role,
		Plan: func(ctx context.Context, caller Caller, text string) (Plan, error) {
			args, err := decodeArgs[Args](text, schema.Required)
			if err != nil {
				return Plan{}, fmt.Errorf("bad arguments for %s: %w", name, err)
			}
			return plan(ctx, caller, args)
		},
	}
}

func decodeArgs[Args any](text string, required []string) (args Args, err error) {
	if strings.TrimSpace(text) == "" {
		text = "{}"
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		return args, fmt.Errorf("they are not a JSON object: %w", err)
	}
	for _, name := range required {
		if value, ok := given[name]; !ok || string(value) == "null" {
			return args, fmt.Errorf("%q is missing", name)
		}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&args)
	return args, err
}

// must is for errors that only a mistake in this program's own types can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
