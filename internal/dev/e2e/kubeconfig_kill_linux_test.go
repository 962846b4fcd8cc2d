//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"doks-auth/internal/dev/testenv"
)

func TestKubeconfig_KilledAtEachSystemCall(t *testing.T) {
	for _, kind := range []string{"plain", "hard-linked", "mounted"} {
		// The first makes the file longer, and the second shorter.
		for _, command := range []string{"save prod --alias=added", "remove old"} {
			t.Run(kind+"/"+strings.Fields(command)[0], func(t *testing.T) {
				t.Parallel()
				testKilledWrite(testenv.NewUser(t), kind, command)
			})
		}
	}
}

func testKilledWrite(u testenv.User, kind, command string) {
	u.AddCluster("prod")
	// doks-auth writes writtenPath, and kubectl reads ~/.kube/config, which is the same file.
	writtenPath, script := u.WriteFile(".kube/config", ""), "exec doks-auth kubeconfig "
	wrapper := []string{"sh", "-c"}
	switch kind {
	case "hard-linked":
		u.RequireNoError(os.Link(writtenPath, filepath.Join(u.Dir, "link")))
	case "mounted":
		writtenPath = u.WriteFile("container/config", "")
		wrapper = []string{"unshare", "--map-root-user", "--mount", "sh", "-c"}
		script = "mount --bind .kube/config container/config && " + script
	}
	newCommand := func(args string) *exec.Cmd {
		line := script + args + " --kubeconfig " + writtenPath
		return u.Command(wrapper[0], append(slices.Clone(wrapper[1:]), line)...)
	}
	requireSuccess := func(args string) (stdout string) {
		result := u.RunCommand(newCommand(args))
		if result.ExitCode != 0 {
			u.T.Fatalf("%s: %+v", args, result)
		}
		return result.Stdout
	}
	viewByContent := map[string]string{}
	viewWithKubectl := func() string {
		content := u.ReadFile(".kube/config")
		if viewByContent[content] == "" {
			viewByContent[content] = u.RequireSuccess("kubectl", "config", "view", "--raw")
		}
		return viewByContent[content]
	}
	requireSuccess("save prod --alias=old")
	requireSuccess("save prod --alias=kept")
	oldContent, oldView := u.ReadFile(".kube/config"), viewWithKubectl()
	requireSuccess(command)
	newView := viewWithKubectl()

	killsByView := map[string]int{}
	for callIndex := 0; ; callIndex++ {
		u.WriteFile(".kube/config", oldContent)
		wasKilled, err := killAtSystemCall(newCommand(command), writtenPath+".lock", callIndex)
		u.RequireNoError(err)
		if !wasKilled {
			break
		}
		view := viewWithKubectl()
		if view != oldView && view != newView {
			u.T.Fatalf("after a kill at system call %d, kubectl reads:\n%s", callIndex, view)
		}
		killsByView[view]++

		// The next command removes the lock, and removes or names each temporary file, although it changes nothing.
		_ = os.Chtimes(writtenPath+".lock", time.Time{}, time.Now().Add(-5*time.Second))
		stdout := requireSuccess("save prod --alias=kept --set-current-context=false")
		if _, backupPath, ok := strings.Cut(stdout, "kept as "); ok {
			backupPath, _, _ = strings.Cut(backupPath, "\n")
			if backup, _ := os.ReadFile(backupPath); string(backup) != oldContent || view == oldView {
				u.T.Fatalf("after a kill at system call %d, the backup is needless or wrong:\n%s", callIndex, backup)
			}
			u.RequireNoError(os.Remove(backupPath))
		}
		names, err := fs.Glob(os.DirFS(filepath.Dir(writtenPath)), "*")
		if err != nil || len(names) != 1 || viewWithKubectl() != view {
			u.T.Fatalf("after a kill at system call %d and another save, the directory has %q", callIndex, names)
		}
	}
	summary := fmt.Sprintf("%d kills left the old content, and %d the new", killsByView[oldView], killsByView[newView])
	if len(killsByView) != 2 {
		u.T.Error(summary)
	}
	u.T.Log(summary)
}

// runtimeSystemCalls are those of the Go scheduler and allocator, whose number varies between runs.
var runtimeSystemCalls = []uint64{
	unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_SCHED_YIELD, unix.SYS_SCHED_GETAFFINITY, unix.SYS_EPOLL_PWAIT,
	unix.SYS_CLONE, unix.SYS_GETPID, unix.SYS_GETTID, unix.SYS_TGKILL, unix.SYS_SIGALTSTACK, unix.SYS_RT_SIGPROCMASK,
	unix.SYS_RT_SIGRETURN, unix.SYS_MMAP, unix.SYS_MADVISE, unix.SYS_PRCTL,
}

// killAtSystemCall runs cmd, and kills it on entry to system call callIndex, counted in all threads from the creation
// of lockPath. It returns false if cmd exits first. strace cannot do this, as it counts each thread's calls apart.
func killAtSystemCall(cmd *exec.Cmd, lockPath string, callIndex int) (wasKilled bool, err error) {
	runtime.LockOSThread() // the tracer is a thread
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return false, err
	}
	pid, isCounting := cmd.Process.Pid, false
	defer cmd.Process.Release() //nolint:errcheck // Wait4 has reaped it
	const options = unix.PTRACE_O_TRACESYSGOOD | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return false, err
		case !status.Stopped() && thread == pid:
			if !wasKilled && status.ExitStatus() != 0 {
				return false, fmt.Errorf("%s: wait status %#x", cmd, status)
			}
			return wasKilled, nil
		case !status.Stopped() || wasKilled:
			continue
		}
		// These requests fail only for a thread that has exited.
		signal := 0
		switch status.StopSignal() {
		case unix.SIGTRAP, unix.SIGSTOP:
			_ = unix.PtraceSetOptions(thread, options)
		case unix.SIGTRAP | 0x80:
			if !isCounting {
				_, err := os.Lstat(lockPath)
				isCounting = err == nil
			}
			if isCounting && isEnteringCountedCall(thread) {
				callIndex--
			}
		default:
			signal = int(status.StopSignal())
		}
		if callIndex < 0 {
			wasKilled = true
			_ = unix.Kill(pid, unix.SIGKILL)
			continue
		}
		_ = unix.PtraceSyscall(thread, signal)
	}
}

func isEnteringCountedCall(thread int) bool {
	var info struct { // the start of struct ptrace_syscall_info
		operation uint8
		_         [23]byte
		number    uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return errno == 0 && info.operation == unix.PTRACE_SYSCALL_INFO_ENTRY &&
		!slices.Contains(runtimeSystemCalls, info.number)
}
