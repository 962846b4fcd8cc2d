//go:build unix

package clusterexec

import (
	"cmp"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const signalExitCodeBase = 128

var caughtSignals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
}

// GetShell returns the command to run if the user gives none.
func GetShell(getenv func(string) string) string { return cmp.Or(getenv("SHELL"), "/bin/sh") }

// isSentByTerminal reports whether the command, which is in our process group, has had the signal from the keyboard.
// It must not get a second one, at which Terraform exits without saving its state.
func isSentByTerminal(received os.Signal) bool {
	if received != syscall.SIGINT && received != syscall.SIGQUIT {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foregroundGroup, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && foregroundGroup == syscall.Getpgrp()
}

// PropagateExit returns the command's exit code as a shell reports it. If SIGINT ended the command, it ends this
// process with SIGINT too, as only that stops a calling shell's script.
func PropagateExit(state *os.ProcessState) int {
	status := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return state.ExitCode()
	}
	// A container's first process cannot be ended by its own signal.
	if status.Signal() == syscall.SIGINT && os.Getpid() != 1 {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // another thread may take the signal
	}
	return signalExitCodeBase + int(status.Signal())
}

// SaveInheritedDescriptors returns a function that makes the descriptors that we inherited, such as that of <(...),
// inheritable again. Starting doctl or a browser sets close-on-exec on them.
func SaveInheritedDescriptors() (restore func()) {
	var inherited []uintptr
	files, _ := os.ReadDir("/dev/fd")
	for _, file := range files {
		fd, _ := strconv.Atoi(file.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			inherited = append(inherited, uintptr(fd))
		}
	}
	return func() {
		for _, fd := range inherited {
			_, _ = unix.FcntlInt(fd, unix.F_SETFD, 0)
		}
	}
}
