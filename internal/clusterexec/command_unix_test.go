//go:build unix

package clusterexec

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"doks-auth/internal/process"
)

func TestSaveInheritedDescriptors(t *testing.T) {
	// Like an inherited descriptor, a duplicate has no close-on-exec flag.
	fd, err := syscall.Dup(syscall.Stderr)
	requireNoError(t, err)
	defer syscall.Close(fd)
	isInherited := func() bool { return exec.Command("test", "-e", fmt.Sprint("/dev/fd/", fd)).Run() == nil }

	restore := SaveInheritedDescriptors()
	process.NewDetachedCommand("doctl")
	if isInherited() {
		t.Fatal("preparing a detached command did not set close-on-exec")
	}
	restore()
	if !isInherited() {
		t.Error("the descriptor is not inherited after restore")
	}
}
