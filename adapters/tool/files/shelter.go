package files

import (
	"errors"
	"fmt"
	"slices"
)

var errBackup = errors.New("it is a backup of Triggerfish, which is closed to the agent at every level")

// Shelters fails unless path is a fit place for a backup. The file tools know a
// backup wherever it is, but a command reads all that is in its view,
// which has the folders of programs too.
func (f *Files) Shelters(path string, programs []string) error {
	a := f.survey(f.cfg.Agents.Default)
	path = follow("", path).path
	backups := f.cfg.Dir.Join("backups")
	c := a.classify(path)
	if c.closed == ownControls && keyOf(path).within(keyOf(follow("", backups).path)) {
		return nil
	}
	where := "in the data directory, a workspace or a system folder"
	if _, zoned := a.zoneOf(keyOf(path)); !zoned {
		switch {
		case !a.listing(keyOf(path)).unlisted:
			where = "under filesystem.paths"
		case slices.ContainsFunc(programs, func(dir string) bool { return keyOf(path).within(keyOf(dir)) }):
			where = "among the programs that commands can read"
		default:
			return nil
		}
	}
	return fmt.Errorf("%s is %s. A backup holds every level and the secrets, so save it where the agent does not work, such as in %s", path, where, backups)
}
