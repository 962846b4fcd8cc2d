//go:build linux

package integration_test

import (
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/process"
)

// prepareDueToken returns the args of a call whose cached token was last revalidated a minute ago.
func prepareDueToken(u testenv.User, cluster fakeapi.Cluster, flags ...string) []string {
	args := append([]string{"token", cluster.Name, "--server=" + cluster.Endpoint}, flags...)
	u.RequireSuccess("doks-auth", args...)
	u.AgeRevalidations(time.Minute)
	u.API.TakeCounts()
	return args
}

func TestBackground_InheritsNoPipe(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	caller := u.CommandAsReader(prepareDueToken(u, prod, "--timeout=10m")...)
	u.API.InjectFault(fakeapi.Fault{Hang: true})
	extra, extraEnd, err := os.Pipe()
	u.RequireNoError(err)
	defer extra.Close()
	caller.ExtraFiles = []*os.File{extraEnd}

	// Each of these waits for a pipe to close.
	assertValidToken(u, prod, u.RunCommand(caller))
	u.RequireNoError(extraEnd.Close())
	_, err = io.ReadAll(extra)
	u.RequireNoError(err)

	waitForAPIRequest(u)
	runs := u.ListBackgroundProcesses()
	if len(runs) != 1 {
		t.Fatalf("the pipes closed with %d background processes left", len(runs))
	}
	if session, _ := unix.Getsid(runs[0]); session != runs[0] {
		t.Error("the run shares its caller's terminal")
	}
	u.RequireNoError(syscall.Kill(runs[0], syscall.SIGKILL))
}

func TestBackground_StartsOnceAndTimesOut(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	args := prepareDueToken(u, prod, "--timeout=2s", "--verbose")
	// A run without a deadline would try again.
	u.API.InjectFault(fakeapi.Fault{Hang: true})
	output := make([]string, 32)
	var calls sync.WaitGroup
	for i := range output {
		calls.Go(func() {
			result := u.RunCommand(u.CommandAsReader(args...))
			assertValidToken(u, prod, result)
			output[i] = result.Stderr
		})
	}
	calls.Wait()
	u.WaitForBackground()
	started := strings.Count(strings.Join(output, ""),
		"started background revalidation")
	requestCount := u.API.TakeCounts().Requests
	if started != 1 || requestCount != 1 {
		t.Errorf("%d runs were started, and made %d API requests", started, requestCount)
	}
}

// As a subreaper that never waits, this process treats orphans as a container's sleep does.
func TestBackground_StopsWithoutAReaper(t *testing.T) {
	u := testenv.NewUser(t)
	u.RequireNoError(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	defer func() { u.RequireNoError(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) }()
	prod := u.AddCluster("prod")
	args := prepareDueToken(u, prod)
	const record = ".cache/doks-auth/last-background"
	started := 0
	for range 20 {
		result := u.RunCommand(u.CommandAsReader(append(args, "--verbose")...))
		assertValidToken(u, prod, result)
		started += strings.Count(result.Stderr, "started background revalidation")
		u.WaitForBackground()
		u.AgeRevalidations(time.Minute)
		u.RequireSuccess("touch", "-r", record, "-d", "-40 seconds", record)
	}
	last, err := strconv.Atoi(u.ReadFile(record))
	u.RequireNoError(err)
	if started != 2 || !process.IsZombie(last) {
		t.Errorf("%d runs were started; the last is a zombie: %t", started, process.IsZombie(last))
	}
	if calls := u.API.TakeCounts().Requests; calls < 4 || calls > 6 {
		t.Errorf("%d checks in 20 minutes, expected callers to make one in 5 minutes", calls)
	}
}

func TestBackground_SkippedForAPipedToken(t *testing.T) {
	u := testenv.NewUser(t)
	command := formatPipedCommand("token prod --recheck=5m --verbose --server=" + u.AddCluster("prod").Endpoint)
	u.RequireSuccess("sh", "-c", command)
	u.AgeRevalidations(time.Minute)
	output := u.Run("sh", "-c", command).Stderr
	if !strings.Contains(output, "serving the cached") || strings.Contains(output, "background") {
		t.Error(output)
	}
}

func TestTokenCommand_KilledAtTimeout(t *testing.T) {
	u := testenv.NewUser(t)
	cmd := u.Command("doks-auth", "token", "prod", "--timeout=2s", "--token-command=sleep 600 & echo $! > pid; wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal
	if result := u.RunCommand(cmd); !strings.Contains(result.Stderr, "did not exit within --timeout") {
		t.Fatalf("got %+v", result)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(u.ReadFile("pid")))
	u.RequireNoError(err)
	for deadline := time.Now().Add(10 * time.Second); syscall.Kill(pid, 0) == nil &&
		!process.IsZombie(pid); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("what the command started is still running")
		}
	}
}

func TestTokenCommand_MayLeaveAnAgent(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	assertValidToken(u, prod,
		u.Run("doks-auth", "token", "prod", "--token-command=sleep 600 & echo $! > pid; printenv DIGITALOCEAN_TOKEN"))
	u.RequireSuccess("sh", "-c", "kill $(cat pid)")
}
