//go:build unix

package process

import (
	"os"
	"strconv"
	"syscall"
)

func newSessionAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// setCloseOnExec stops a child from inheriting our inherited descriptors, as our caller may wait for one to close.
func setCloseOnExec() {
	open, _ := os.ReadDir("/dev/fd")
	for _, file := range open {
		if fd, _ := strconv.Atoi(file.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
