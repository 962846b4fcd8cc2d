package integration_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/creack/pty"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func TestToken_ParallelFirstCallsIssueOnce(t *testing.T) {
	const callerCount = 64
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	u.API.Configure(func(s *fakeapi.Settings) { s.Latency = 150 * time.Millisecond })
	var callers sync.WaitGroup
	for range callerCount {
		callers.Go(func() { assertValidToken(u, prod, u.Run("doks-auth", "token", "prod")) })
	}
	callers.Wait()
	if counts := u.API.TakeCounts(); counts.Requests > callerCount/4 || counts.IssuedTokens != 1 {
		t.Errorf("got %+v, expected shared requests and 1 token", counts)
	}
}

// startLockHolder starts a call that hangs in the API with the cluster list's lock held.
func startLockHolder(u testenv.User) *exec.Cmd {
	u.API.TakeCounts()
	u.API.InjectFault(fakeapi.Fault{Hang: true, Times: 1})
	holder := u.Command("doks-auth", "token", "prod", "--refresh")
	u.RequireNoError(holder.Start())
	u.T.Cleanup(func() { _ = holder.Process.Kill(); _ = holder.Wait() })
	waitForAPIRequest(u)
	return holder
}

func TestToken_KilledLockHolder(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	holder := startLockHolder(u)
	u.RequireNoError(holder.Process.Kill())
	_ = holder.Wait()
	result := u.Run("doks-auth", "token", "prod", "--verbose")
	assertValidToken(u, prod, result)
	if strings.Contains(result.Stderr, "waiting") {
		t.Errorf("waited for a dead process:\n%s", result.Stderr)
	}
}

func TestToken_LockTimeout(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	startLockHolder(u)
	result := u.Run("doks-auth", "token", "prod", "--verbose", "--timeout=4s")
	assertValidToken(u, prod, result)
	if !strings.Contains(result.Stderr, "waiting") {
		t.Errorf("a caller without a token did not wait:\n%s", result.Stderr)
	}

	u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Name = "prod-old" })
	if result := u.RunCommand(u.CommandAsWriter("token", "prod")); result.ExitCode != 5 {
		t.Errorf("a write skipped its revalidation because the lock was held: %+v", result)
	}
}

// The response of a request that was running when a write started may predate a swap.
func TestToken_WriteDoesNotShareAnEarlierRequest(t *testing.T) {
	u := testenv.NewUser(t)
	blue, green := u.AddCluster("prod"), u.AddCluster("prod-green")
	var delaysNext atomic.Bool
	isComputed, handler := make(chan struct{}), u.API.Handler()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, r)
		if delaysNext.Swap(false) {
			close(isComputed)
			time.Sleep(time.Second)
		}
		_, _ = io.Copy(w, response.Body)
	}))
	defer front.Close()
	u = u.WithEnv("DIGITALOCEAN_API_URL", front.URL)
	u.RequireSuccess("doks-auth", "token", "prod")

	var callers sync.WaitGroup
	delaysNext.Store(true)
	callers.Go(func() { u.Run("doks-auth", "token", "prod", "--recheck=0s") })
	<-isComputed
	u.API.UpdateCluster(blue.ID, func(c *fakeapi.Cluster) { c.Name = "prod-old" })
	u.API.UpdateCluster(green.ID, func(c *fakeapi.Cluster) { c.Name = "prod" })
	for range 3 {
		callers.Go(func() { assertValidToken(u, green, u.RunCommand(u.CommandAsWriter("token", "prod"))) })
		callers.Go(func() { assertValidToken(u, green, u.Run("doks-auth", "token", "prod", "--recheck=0s")) })
	}
	callers.Wait()
}

func TestToken_OnlyATerminalIsToldOfAnOutage(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "token", "prod")
	u.API.InjectFault(fakeapi.Fault{Status: http.StatusNotImplemented})
	result := u.RunCommand(u.CommandAsWriter("token", "prod"))
	assertValidToken(u, prod, result)

	terminal, device, err := pty.Open()
	u.RequireNoError(err)
	defer terminal.Close()
	cmd := u.CommandAsWriter("token", "prod")
	cmd.Stderr = device
	u.RequireNoError(cmd.Run())
	device.Close()
	shown, _ := io.ReadAll(terminal)
	if result.Stderr != "" || !strings.Contains(string(shown), "without revalidation, as the DigitalOcean API") {
		t.Errorf("a pipe got %q, and a terminal %q", result.Stderr, shown)
	}
}

func TestToken_WaitsForAProvisioningCluster(t *testing.T) {
	for _, args := range [][]string{{"token", "prod"}, {"kubeconfig", "save", "prod"}} {
		u := testenv.NewUser(t)
		prod := u.AddCluster("prod")
		u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Status.State = "provisioning" })
		done := make(chan testenv.Result)
		go func() { done <- u.Run("doks-auth", args...) }()
		waitForAPIRequest(u)
		time.Sleep(200 * time.Millisecond)
		u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Status.State = "running" })
		if result := <-done; result.ExitCode != 0 {
			t.Errorf("%q: %+v", args, result)
		}
	}
}

// The JavaScript client leaves stdin open, so a read would hang.
func TestToken_DoesNotReadStdin(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	reader, writer, err := os.Pipe()
	u.RequireNoError(err)
	defer reader.Close()
	defer writer.Close()
	cmd := u.Command("doks-auth", "token", "prod")
	cmd.Stdin = reader
	assertValidToken(u, prod, u.RunCommand(cmd))
}

func TestBinary_LinksNoTestCode(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", "doks-auth").Output()
	if err != nil || !strings.Contains(string(imports), "doks-auth/internal/cli") {
		t.Fatalf("go list: %v", err)
	}
	if strings.Contains(string(imports), "internal/dev/") {
		t.Error("the binary links a package under internal/dev")
	}
}
