package messages

// ReadSkill is the name of the tool that reads skills.
const ReadSkill = "read_skill"

// Skill is what a skill holds a session to, from the moment that it is read.
// It only ever narrows.
type Skill struct {
	Name    string `json:"name"`
	Ceiling Level  `json:"ceiling,omitzero"` // zero is none
	// Tools and Domains are patterns for all that the session may then use and
	// reach. Nil is no limit; empty is none at all.
	Tools   []string `json:"tools"`
	Domains []string `json:"domains"`
	// Entry is the place of its instructions in the transcript, counted from 1.
	// It is zero in a session that has only inherited the limits.
	Entry int `json:"entry,omitzero"`
}

// ActiveAt reports whether the skill holds at a level. Above its ceiling it is withdrawn.
func (s Skill) ActiveAt(level Level) bool { return s.Ceiling == 0 || level <= s.Ceiling }

// ListSkills describes every skill, unusable ones too.
const ListSkills Method[None, []SkillInfo] = "skills.list"

// SkillInfo describes a skill on this machine.
type SkillInfo struct {
	Skill
	Version     string `json:"version"`
	Description string `json:"description"`
	Source      string `json:"source"`
	Folder      string `json:"folder,omitempty"`
	Hash        string `json:"hash,omitempty"`
	Problem     string `json:"problem,omitempty"` // why it cannot be used
}
