package process

import (
	"syscall"

	"golang.org/x/sys/windows"
)

func newSessionAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// setCloseOnExec has nothing to do: on Windows a child gets only the handles that are listed for it.
func setCloseOnExec() {}
