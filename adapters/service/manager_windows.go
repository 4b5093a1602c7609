package service

import (
	"errors"
	"fmt"
	"os/user"
	"time"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"

	"triggerfish/config"
)

// windowsService runs under the user's account: LocalSystem would give the
// agent the whole machine, and could not read the user's credentials.
type windowsService struct{ dir config.Dir }

// For is the service of a data directory.
func For(dir config.Dir) Service { return windowsService{dir} }

// Name always has the fingerprint, since all users share one list of services.
func (w windowsService) Name() string { return "triggerfish-" + fingerprint(w.dir) }

// with opens the service with no more than the rights given; mgr would ask for an administrator's.
func (w windowsService) with(rights uint32, do func(*mgr.Service) error) error {
	manager, err := windows.OpenSCManager(nil, nil, windows.SC_MANAGER_CONNECT)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseServiceHandle(manager) }()
	handle, err := windows.OpenService(manager, windows.StringToUTF16Ptr(w.Name()), rights)
	if err != nil {
		return advise(err)
	}
	defer func() { _ = windows.CloseServiceHandle(handle) }()
	return advise(do(&mgr.Service{Name: w.Name(), Handle: handle}))
}

func advise(err error) error {
	switch {
	case errors.Is(err, windows.ERROR_ACCESS_DENIED):
		return fmt.Errorf("%w Run this in a terminal opened with \"Run as administrator\"", err)
	case errors.Is(err, windows.ERROR_SERVICE_LOGON_FAILED):
		return fmt.Errorf("%w Give your account \"Log on as a service\" in secpol.msc, and run `tfctl service install` with its present password", err)
	}
	return err
}

func (w windowsService) Installed() bool {
	return w.with(windows.SERVICE_QUERY_STATUS, func(*mgr.Service) error { return nil }) == nil
}

func (windowsService) Reachable() error { return nil }

func (w windowsService) Start() error {
	err := w.with(windows.SERVICE_START, func(s *mgr.Service) error { return s.Start() })
	if errors.Is(err, windows.ERROR_SERVICE_ALREADY_RUNNING) {
		return nil
	}
	return err
}

func (w windowsService) Running() error {
	return w.with(windows.SERVICE_QUERY_STATUS, func(s *mgr.Service) error {
		status, err := s.Query()
		if err == nil && status.State == svc.Stopped {
			return fmt.Errorf("the service %s has stopped with code %d: see the System log in Event Viewer", s.Name, status.Win32ExitCode)
		}
		return err
	})
}

func (w windowsService) Stop() error {
	err := w.with(windows.SERVICE_STOP, func(s *mgr.Service) error {
		_, err := s.Control(svc.Stop)
		return err
	})
	if err != nil && !errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE) && !errors.Is(err, windows.ERROR_SERVICE_CANNOT_ACCEPT_CTRL) {
		return err
	}
	for deadline := time.Now().Add(patience); w.Running() == nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the service %s is still running after %v: end it in Task Manager", w.Name(), patience)
		}
	}
	return nil
}

func (w windowsService) uninstall() error {
	return w.with(windows.DELETE, func(s *mgr.Service) error {
		if err := w.Stop(); err != nil {
			return err
		}
		return s.Delete()
	})
}

func (w windowsService) Install(daemon Daemon) (string, error) {
	env, err := environment(w.dir, daemon)
	if err != nil {
		return "", err
	}
	owner, err := user.Current()
	if err != nil {
		return "", err
	}
	manager, err := mgr.Connect()
	if err != nil {
		return "", advise(err)
	}
	defer func() { _ = manager.Disconnect() }()
	settings := mgr.Config{
		ServiceType: windows.SERVICE_WIN32_OWN_PROCESS, StartType: mgr.StartAutomatic, ErrorControl: mgr.ErrorNormal,
		BinaryPathName: `"` + daemon.Program + `" --` + Flag, DisplayName: w.Name(), Description: description, ServiceStartName: owner.Username,
	}
	if settings.Password, err = daemon.Password(owner.Username); err != nil {
		return "", fmt.Errorf("the service runs as %s, and Windows needs that account's password: %w", owner.Username, err)
	}
	s, err := manager.CreateService(w.Name(), daemon.Program, settings, "--"+Flag)
	if errors.Is(err, windows.ERROR_SERVICE_EXISTS) {
		s, err = manager.OpenService(w.Name())
	}
	if err != nil {
		return "", err
	}
	defer s.Close()
	return "It starts at boot and stays when you log out.", errors.Join(
		s.UpdateConfig(settings),
		s.SetRecoveryActions([]mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: restartDelay}}, 0),
		s.SetRecoveryActionsOnNonCrashFailures(true),
		setEnvironment(s, env),
		letControl(s, owner),
	)
}

func setEnvironment(s *mgr.Service, env []string) error {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SYSTEM\CurrentControlSet\Services\`+s.Name, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return key.SetStringsValue("Environment", env)
}

// letControl lets the owner query (LC), start (RP) and stop (WP) the service without being an administrator.
func letControl(s *mgr.Service, owner *user.User) error {
	descriptor, err := windows.SecurityDescriptorFromString("D:(A;;GA;;;SY)(A;;GA;;;BA)(A;;CCLCRPWPLORC;;;" + owner.Uid + ")")
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetSecurityInfo(s.Handle, windows.SE_SERVICE, windows.DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}
