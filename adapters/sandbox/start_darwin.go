package sandbox

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"triggerfish/adapters/sandbox/seatbelt"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Check says why commands cannot be confined here, if they cannot.
func Check() error {
	_, err := exec.LookPath(sandboxExec)
	return err
}

func start(l launch) (shell *os.Process, awaitGone func(), err error) {
	waypoints := append(slices.Sorted(maps.Keys(l.linksInView())), l.Dir)
	args := slices.Concat([]string{sandboxExec}, seatbelt.Args(l.Read, l.Write, waypoints, l.Proxy.Port()), l.args)
	shell, err = os.StartProcess(sandboxExec, args, &os.ProcAttr{
		Dir: l.Dir, Env: append([]string{}, l.Env...), // nil would pass on the daemon's
		Files: l.streams, Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: l.group},
	})
	return shell, func() {}, err
}
