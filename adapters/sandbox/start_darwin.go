package sandbox

import (
	"os/exec"
	"slices"

	"triggerfish/adapters/sandbox/seatbelt"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Check says why commands cannot be confined here, if they cannot.
func Check() error {
	_, err := exec.LookPath(sandboxExec)
	return err
}

func start(cmd *exec.Cmd, c Command) (awaitGone func(), err error) {
	cmd.Path = sandboxExec
	cmd.Args = slices.Concat([]string{sandboxExec}, seatbelt.Args(c.Read, c.Write, c.Proxy.Port()), cmd.Args)
	return func() {}, cmd.Start()
}
