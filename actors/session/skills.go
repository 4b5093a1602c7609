package session

import (
	"slices"

	"triggerfish/messages"
)

// activate notes the skill whose instructions are about to be the next entry.
func (s *state) activate(skill messages.Skill) {
	skill.Entry = s.record.Len() + 1
	s.record.Skills = append(slices.Clip(s.record.Skills), skill)
}

// shownHistory is the history without the instructions of skills whose ceiling
// the label has passed.
func (s *state) shownHistory() []messages.Entry {
	history := s.history
	for _, skill := range s.record.Skills {
		if covered := s.record.Summary.Covers; skill.Entry > covered && !skill.ActiveAt(s.record.Label.Level) {
			history = slices.Clone(history)
			history[skill.Entry-1-covered+s.summaries()].Text = "This skill is withdrawn, because the session's label has passed its ceiling. Do not follow it."
		}
	}
	return history
}

// summarisedSkills reads back the instructions of active skills that a summary has replaced.
func summarisedSkills(store messages.Reader, record *messages.Session) (text string, err error) {
	for i, skill := range record.Skills {
		readAgain := slices.ContainsFunc(record.Skills[i+1:], func(later messages.Skill) bool { return later.Name == skill.Name })
		if skill.Entry > 0 && skill.Entry <= record.Summary.Covers && skill.ActiveAt(record.Label.Level) && !readAgain {
			entries, err := readEntries(store, record, skill.Entry-1, 1)
			if err != nil || len(entries) == 0 {
				return "", err
			}
			text += "\n\nYou have read the skill " + skill.Name + ":\n" + entries[0].Text
		}
	}
	return text, nil
}
