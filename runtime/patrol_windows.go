package runtime

import (
	"triggerfish/config"
	"triggerfish/messages"
)

const accessLists = "not checked: on Windows the folder's access list decides"

func checkOwnership(config.Dir) messages.Finding   { return passed(accessLists) }
func checkPermissions(config.Dir) messages.Finding { return passed(accessLists) }
