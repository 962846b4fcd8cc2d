//go:build unix

package apitoken

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// newShellCommand prepares a command line that is killed when ctx ends. So are its children, except at a terminal,
// where only our own process group may prompt.
func newShellCommand(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if terminal, err := os.Open("/dev/tty"); err == nil {
		terminal.Close()
		return cmd
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
