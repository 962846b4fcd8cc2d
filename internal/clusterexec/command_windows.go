package clusterexec

import (
	"cmp"
	"os"
	"syscall"
)

var caughtSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// GetShell returns the command to run if the user gives none.
func GetShell(getenv func(string) string) string {
	return cmp.Or(getenv("SHELL"), getenv("ComSpec"), "cmd.exe")
}

// isSentByTerminal is always true: a console sends its events to every process that is attached to it.
func isSentByTerminal(os.Signal) bool { return true }

// PropagateExit returns the command's exit code.
func PropagateExit(state *os.ProcessState) int { return state.ExitCode() }

// SaveInheritedDescriptors has nothing to do: on Windows a child gets only the handles that are listed for it.
func SaveInheritedDescriptors() (restore func()) { return func() {} }
