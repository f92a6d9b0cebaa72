package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const prSetChildSubreaper = 36

// children is the one place that waits for processes. os/exec would race with the reaping of orphans.
type children struct {
	changed chan os.Signal
}

func adoptChildren() *children {
	// With shareProcessNamespace we aren't PID 1. Where this call is refused, PID 1 gets the orphans, as it would without us.
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0)
	c := &children{changed: make(chan os.Signal, 1)}
	signal.Notify(c.changed, syscall.SIGCHLD)
	return c
}

// reap collects every child that has ended, and says whether pid was among them.
func (c *children) reap(pid int) (status syscall.WaitStatus, ended bool) {
	for {
		var theirs syscall.WaitStatus
		reaped, err := syscall.Wait4(-1, &theirs, syscall.WNOHANG, nil)
		if err != nil || reaped == 0 {
			return status, ended
		}
		if reaped == pid {
			status, ended = theirs, true
		}
	}
}

func (c *children) await(pid int, limit time.Duration) {
	over := time.After(limit)
	for ended := false; !ended; {
		select {
		case <-c.changed:
			_, ended = c.reap(pid)
		case <-over:
			return
		}
	}
}

// start runs a command as the leader of a new process group. It is a new session too, because
// a background group in ours would be stopped for reading the container's terminal.
func start(command []string) (pid int, err error) {
	path, err := exec.LookPath(command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	return syscall.ForkExec(path, command, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{uintptr(syscall.Stdin), uintptr(syscall.Stdout), uintptr(syscall.Stderr)},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
}

func signalGroup(leader int, sig syscall.Signal) {
	// It fails when the group is already gone.
	_ = syscall.Kill(-leader, sig)
}

// describeExit is empty for success.
func describeExit(status syscall.WaitStatus) string {
	switch {
	case status.Signaled():
		return fmt.Sprintf("was ended by signal %d (%v)", int(status.Signal()), status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Sprintf("exited with code %d", status.ExitStatus())
	}
	return ""
}

// describeStartError leaves the command's name to the log, because $(VAR) can expand a secret into it.
func describeStartError(err error) string {
	var errno syscall.Errno
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return "could not start: its command or interpreter was not found"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EISDIR), errors.Is(err, syscall.ENOEXEC):
		return "could not start: its command is not executable"
	case errors.As(err, &errno):
		return "could not start: " + errno.Error()
	}
	return "could not start: see the container's log"
}
