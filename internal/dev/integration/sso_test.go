package integration_test

import (
	"bufio"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/dev/testenv"
)

// newSSOUser returns a user with a browser, and a cluster named prod that requires single sign-on.
func newSSOUser(t *testing.T) (testenv.User, *fakeoidc.Issuer, *fakeoidc.Browser) {
	t.Parallel()
	u := testenv.NewUser(t)
	issuer, browser := fakeoidc.NewIssuer(time.Now), fakeoidc.NewBrowser(u.Dir, nil)
	t.Cleanup(issuer.Close)
	t.Cleanup(browser.Close)
	u.API.UpdateCluster(u.AddCluster("prod").ID, issuer.Require)
	return u.WithEnv("BROWSER", browser.Command), issuer, browser
}

// A client reads the plugin's output to its end, which would never come if the browser held the pipe
// under any descriptor.
func TestSSO_BrowserInheritsNoDescriptor(t *testing.T) {
	u, _, browser := newSSOUser(t)
	running := u.WriteFile("running", "")
	defer os.Remove(running)
	cmd := u.WithEnv("BROWSER", "echo noise; "+browser.Command+"; while test -e running; do sleep 0.1; done").
		Command("sh", "-c", "doks-auth token prod 3>&1 7>&2 --sso-port="+testenv.FindLoginPort())
	cmd.WaitDelay = 20 * time.Second
	output, err := cmd.Output()
	u.RequireNoError(err)
	_, err = testenv.ParseCredential(string(output))
	u.RequireNoError(err)
}

func TestSSO_PrintsURLOverSSH(t *testing.T) {
	u, _, browser := newSSOUser(t)
	screen, terminal, err := pty.Open()
	u.RequireNoError(err)
	defer screen.Close()
	defer terminal.Close()
	go func() {
		line, _ := bufio.NewReader(screen).ReadString('\n')
		_, loginURL, _ := strings.Cut(line, "no browser opened; to log in, open ")
		browser.Visit(strings.TrimSpace(loginURL))
	}()
	cmd := u.WithEnv("BROWSER", "").WithEnv("SSH_CONNECTION", "yes").
		Command("doks-auth", "token", "prod", "--timeout=1m", "--sso-port="+testenv.FindLoginPort())
	cmd.Stderr = terminal
	output, err := cmd.Output()
	u.RequireNoError(err)
	_, err = testenv.ParseCredential(string(output))
	u.RequireNoError(err)
}

func TestSSO_QueuedCallersShareRejection(t *testing.T) {
	u, issuer, browser := newSSOUser(t)
	issuer.Configure(func(s *fakeoidc.Settings) { s.UserAction = "deny" })
	// Each caller calls the API in turn, so the last reads the rejection long after it happened.
	u.API.Configure(func(s *fakeapi.Settings) { s.Latency = 200 * time.Millisecond })
	port := "--sso-port=" + testenv.FindLoginPort()
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			output, _ := u.Command("doks-auth", "token", "prod", port).CombinedOutput()
			if !strings.Contains(string(output), "access_denied") {
				t.Errorf("no rejection in: %s", output)
			}
		})
	}
	callers.Wait()
	if windows := browser.TakeWindows(); windows != 1 {
		t.Errorf("%d windows", windows)
	}
}
