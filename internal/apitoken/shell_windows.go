package apitoken

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// newShellCommand prepares a command line that is killed when ctx ends. cmd.exe does not parse Go's quoting, so it
// gets the line verbatim.
func newShellCommand(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + command + `"`}
	// Otherwise cmd.exe prefers a program in the current directory, such as a cloned repository, to the one on PATH.
	cmd.Env = append(os.Environ(), "NoDefaultCurrentDirectoryInExePath=1")
	return cmd
}
