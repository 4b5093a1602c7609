package service

import (
	"context"
	"errors"

	"golang.org/x/sys/windows/svc"
)

// hosted is the daemon as the service manager sees it.
type hosted struct {
	run  func() error
	stop context.CancelFunc
	err  error
}

func answerManager(ctx context.Context, daemon func(context.Context) error) error {
	// Windows reports any user's logout as SIGTERM, so only the manager's word counts.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	h := &hosted{run: func() error { return daemon(ctx) }, stop: stop}
	err := svc.Run("triggerfish", h) // the name of a service with a process of its own is ignored
	return errors.Join(err, h.err)
}

// Execute returns when the daemon ends. A failure's exit code brings a restart.
func (h *hosted) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (ownCode bool, code uint32) {
	ended := make(chan error, 1)
	go func() { ended <- h.run() }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case h.err = <-ended:
			if h.err != nil {
				return true, 1
			}
			return false, 0
		case request := <-requests:
			switch request.Cmd {
			case svc.Interrogate:
				status <- request.CurrentStatus
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending, WaitHint: uint32(patience.Milliseconds())}
				h.stop()
			}
		}
	}
}
