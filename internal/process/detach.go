// Package process starts detached processes and inspects running ones.
package process

import (
	"os"
	"os/exec"
)

// NewDetachedCommand prepares a program to run in a session of its own, so that neither Ctrl-C nor a closed terminal
// reaches it and it cannot prompt. It inherits none of the caller's file descriptors.
func NewDetachedCommand(name string, args ...string) *exec.Cmd {
	setCloseOnExec()
	cmd := exec.Command(name, args...)
	cmd.SysProcAttr = newSessionAttributes()
	return cmd
}

// StartDetached starts this binary as a detached process, and returns its process ID.
func StartDetached(args ...string) (int, error) {
	executable, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := NewDetachedCommand(executable, args...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}
