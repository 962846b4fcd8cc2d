//go:build linux

package integration_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// execRun is a doks-auth exec that lasts until its stdin is closed.
type execRun struct {
	process testenv.Process
	config  *rest.Config
	// pluginUser has the environment in which a client runs the plugin.
	pluginUser testenv.User
}

func startExec(u testenv.User, flags ...string) execRun {
	u.T.Helper()
	args := slices.Concat([]string{"exec", "prod"}, flags, []string{"--", "sh", "-c", `echo "$KUBECONFIG"; cat`})
	run := execRun{process: u.StartProcess(u.Command("doks-auth", args...)), pluginUser: u}
	config, err := clientcmd.BuildConfigFromFlags("", run.process.ReadLine())
	u.RequireNoError(err)
	run.config = config
	if config.ExecProvider != nil {
		for _, variable := range config.ExecProvider.Env {
			run.pluginUser = run.pluginUser.WithEnv(variable.Name, variable.Value)
		}
	}
	return run
}

func (r execRun) checkPlugin(cluster fakeapi.Cluster, flags ...string) (stderr string) {
	r.pluginUser.T.Helper()
	result := r.pluginUser.Run(r.config.ExecProvider.Command, slices.Concat(r.config.ExecProvider.Args, flags)...)
	assertValidToken(r.pluginUser, cluster, result)
	return result.Stderr
}

func TestExec_IssuesOneTokenWithoutUserCache(t *testing.T) {
	for _, name := range []string{"no home", "unwritable home", "--no-cache"} {
		t.Run(name, func(t *testing.T) {
			u := testenv.NewUser(t).WithTempDirectory()
			prod := u.AddCluster("prod")
			var flags []string
			switch name {
			case "no home":
				u = u.WithEnv("HOME", "")
			case "unwritable home":
				// Unlike a mode, this also stops root.
				u = u.WithEnv("HOME", u.WriteFile("file", ""))
			default:
				flags = []string{name}
			}
			run := startExec(u, flags...)
			for range 3 {
				run.checkPlugin(prod)
			}
			run.process.RequireSuccess()
			if counts := u.API.TakeCounts(); counts.Requests != 2 || counts.IssuedTokens != 1 {
				t.Errorf("%+v, expected 2 requests and 1 token", counts)
			}
			if _, err := os.Stat(filepath.Join(u.Dir, ".cache")); err == nil {
				t.Error("the user's cache was written")
			}
			u.RequireEmptyTempDirectory()

			// A client that the command left running.
			run.checkPlugin(prod)
			u.RequireEmptyTempDirectory()
		})
	}
}

func TestExec_StartsNoBackgroundProcess(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	run := startExec(u)
	u.AgeRevalidations(10 * time.Minute)
	const started = "started background"
	if log := run.checkPlugin(prod, "--verbose"); strings.Contains(log, started) {
		t.Errorf("under exec:\n%s", log)
	}
	if log := u.Run("doks-auth", "token", prod.ID, "--verbose").Stderr; !strings.Contains(log, started) {
		t.Errorf("no background process was due:\n%s", log)
	}
	run.process.RequireSuccess()
}

func TestExec_RenewsTokenForSameClusterAfterSwap(t *testing.T) {
	u := testenv.NewUser(t)
	blue, green := u.AddCluster("prod"), u.AddCluster("green")
	run, proxyRun := startExec(u), startExec(u, "--proxy")
	u.API.UpdateCluster(blue.ID, func(c *fakeapi.Cluster) { c.Name = "blue" })
	u.API.UpdateCluster(green.ID, func(c *fakeapi.Cluster) { c.Name = "prod" })
	u.API.RevokeIssuedTokens()
	u.API.TakeCounts()

	client, err := rest.HTTPClientFor(proxyRun.config)
	u.RequireNoError(err)
	response, err := client.Get(proxyRun.config.Host + "/version")
	u.RequireNoError(err)
	response.Body.Close()
	if count := u.API.TakeCounts().IssuedTokens; response.StatusCode != http.StatusOK || count != 1 {
		t.Errorf("through the proxy: status %d and %d tokens, expected 200 and 1", response.StatusCode, count)
	}
	u.AgeTokens(2 * time.Hour)
	run.checkPlugin(blue)
	run.process.RequireSuccess()
	proxyRun.process.RequireSuccess()
}

func TestExec_WaitsForStartingCluster(t *testing.T) {
	u := testenv.NewUser(t)
	// The API server starts later than the poll that finds the cluster running.
	u.API.Configure(func(s *fakeapi.Settings) { s.StartupDelay = 3500 * time.Millisecond })
	prod := u.AddCluster("prod")
	u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Status.State = "provisioning" })
	timer := time.AfterFunc(time.Second, func() {
		u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Status.State = "running" })
	})
	defer timer.Stop()
	run := startExec(u)
	if log := run.checkPlugin(prod, "--verify", "--verbose"); !strings.Contains(log, "cached token with 200") {
		t.Errorf("the command started before the API server:\n%s", log)
	}
	run.process.RequireSuccess()
}

func TestExec_ForwardsSignals(t *testing.T) {
	u := testenv.NewUser(t).WithTempDirectory()
	u.AddCluster("prod")
	const trap = `trap 'test -f "$KUBECONFIG" && exit 42' TERM USR1; echo; while sleep 0.1; do :; done`
	for _, c := range []struct {
		signal           syscall.Signal
		script, expected string
	}{
		{syscall.SIGINT, "echo; exec cat", "signal: interrupt"},
		{syscall.SIGTERM, "echo; exec cat", "exit status 143"},
		{syscall.SIGHUP, "echo; exec cat", "exit status 129"},
		{syscall.SIGTERM, trap, "exit status 42"},
		{syscall.SIGUSR1, trap, "exit status 42"},
	} {
		// env resets signals that the test run may have inherited as ignored.
		cmd := u.Command("env", "--default-signal", testenv.Binary, "exec", "prod", "--no-cache", "--",
			"sh", "-c", c.script)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		u.StartProcess(cmd).ReadLine()
		u.RequireNoError(cmd.Process.Signal(c.signal))
		if err := cmd.Wait(); fmt.Sprint(err) != c.expected {
			t.Errorf("%s: %v, expected %s", c.signal, err, c.expected)
		}
		u.RequireEmptyTempDirectory()
	}
}

func TestExec_PassesIgnoredSignalAndDescriptor(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.WriteFile("values", "content")
	output := u.RequireSuccess("sh", "-c", `nohup doks-auth exec prod -- sh -c 'kill -HUP $$; cat <&7' 7<values`)
	if output != "content" {
		t.Errorf("the command printed %q", output)
	}
}

// The command leaves our process group, so any SIGINT that it gets was forwarded, and would be its second.
func TestExec_DoesNotForwardTerminalInterrupt(t *testing.T) {
	u := testenv.NewUser(t).WithTempDirectory()
	u.AddCluster("prod")
	cmd := u.Command("env", "--default-signal", testenv.Binary, "exec", "prod", "--", "setsid", "sh", "-c",
		`trap 'exit 1' INT; trap 'exit 42' TERM; test -t 0 && test -t 1 && echo terminal || echo pipe
		while sleep 0.1; do :; done`)
	terminal, err := pty.Start(cmd)
	u.RequireNoError(err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	if line, _ := screen.ReadString('\n'); line != "terminal\r\n" {
		t.Errorf("the command printed %q", line)
	}
	_, err = io.WriteString(terminal, "\x03")
	u.RequireNoError(err)
	_, err = screen.ReadString('C') // the terminal echoes ^C after it has sent the signal
	u.RequireNoError(err)
	u.RequireNoError(cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 42 {
		t.Errorf("%v, expected exit code 42", err)
	}
	u.RequireEmptyTempDirectory()
}
