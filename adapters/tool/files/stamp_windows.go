package files

import "errors"

// stampOf has no use here, where no command runs.
func stampOf(string) (stamp, error) { return stamp{}, errors.ErrUnsupported }
