//go:build e2e

package e2e_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/execcredential"
)

// newSSOUser also gives the user a cluster named prod, whose server accepts nothing but ID tokens.
func newSSOUser(t *testing.T) (testenv.SSOUser, fakeapi.Cluster) {
	t.Parallel()
	p := kubernetes.NewSSOUser(t)
	t.Cleanup(p.WaitForBackground)
	prod := fakeapi.Cluster{Team: testenv.Team, Name: "prod"}
	p.RequireSSO(&prod)
	prod, err := p.API.AddCluster(prod)
	p.RequireNoError(err)
	return p, prod
}

func assertWindowCount(p testenv.SSOUser, expected int, when string) {
	p.T.Helper()
	p.WaitForBackground()
	if got := p.Browser.TakeWindows(); got != expected {
		p.T.Errorf("%s: %d browser windows, expected %d", when, got, expected)
	}
}

func assertAuthenticated(p testenv.SSOUser) {
	p.T.Helper()
	assertOutputContains(p.User, "person@example.com", "kubectl", "auth", "whoami")
}

func TestSSO_LoginAndReplacement(t *testing.T) {
	p, prod := newSSOUser(t)
	p.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", p.PortFlag)
	assertOutputContains(p.User, prod.Endpoint, "doks-auth", "endpoint", "prod")
	p.WithEnv("CI", "true").RequireFailure("exit code 4", "kubectl", "get", "namespaces")
	p.WithEnv("BROWSER", "").RequireFailure("exit code 4", "helm", "list")
	p.WithEnv("SSL_CERT_FILE", "").RequireFailure("set SSL_CERT_FILE", "doks-auth", "token", "prod", p.PortFlag)
	p.RequireSuccess("doks-auth", "cache", "clear") // the failure is cached for a few seconds
	assertWindowCount(p, 0, "save, endpoint, no browser and an untrusted CA")

	assertAuthenticated(p)
	assertWindowCount(p, 1, "a first call")
	p.RequireSuccess("helm", "install", "first", getProjectPath(p.User, "docs/examples/chart"))
	assertOutputContains(p.WithEnv("CI", "true"), "first-from-helm", "kubectl", "get", "configmaps")
	p.RequireSuccess("doks-auth", "doctor")
	assertWindowCount(p, 0, "cached logins")

	p.ReplaceCluster(prod)
	p.AgeRevalidations(31 * time.Second)
	p.Run("kubectl", "get", "namespaces") // may fail
	p.WaitForBackground()
	assertAuthenticated(p)
	p.RequireSuccess("helm", "install", "first", getProjectPath(p.User, "docs/examples/chart"))
	assertWindowCount(p, 0, "a replacement")
	if issued := p.API.TakeCounts().IssuedTokens; issued != 0 {
		t.Errorf("%d tokens were issued", issued)
	}
}

func TestSSO_ConvertedEntry(t *testing.T) {
	p, prod := newSSOUser(t)
	p.WriteFile(".config/doctl/config.yaml", "access-token: "+p.Env["DIGITALOCEAN_TOKEN"]+"\n")
	p.WriteFile(".kube/config", formatDoctlKubeconfig(prod,
		"'--sso-issuer-url="+prod.SSO.IssuerURL+"'", "--sso-client-id="+prod.SSO.ClientID,
		strings.Replace(p.PortFlag, "--sso-port", "--sso-local-server-port", 1)))
	p.RequireSuccess("doks-auth", "kubeconfig", "convert")
	assertWindowCount(p, 0, "convert")
	assertAuthenticated(p)
	assertWindowCount(p, 1, "a first call")
}

// kubectl runs a failing plugin five times.
func TestSSO_OneWindowForRejection(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	issuer, browser := fakeoidc.NewIssuer(time.Now), fakeoidc.NewBrowser(u.Dir, nil)
	defer issuer.Close()
	defer browser.Close()
	issuer.Configure(func(s *fakeoidc.Settings) { s.UserAction = "deny" })
	prod := u.AddCluster("prod")
	u.API.UpdateCluster(prod.ID, issuer.Require)
	u.WriteFile(".kube/config",
		formatManualKubeconfig(prod, execcredential.V1, "prod, --sso-port="+testenv.FindLoginPort()))
	result := u.WithEnv("BROWSER", browser.Command).RequireFailure("exit code 4", "kubectl", "get", "namespaces")
	runs, windows := strings.Count(result.Stderr, "refused the login"), browser.TakeWindows()
	if runs < 2 || windows != 1 {
		t.Errorf("%d windows for %d runs\n%s", windows, runs, result.Stderr)
	}
}

func TestSSO_Expiry(t *testing.T) {
	const lifetime = 15 * time.Second
	p, prod := newSSOUser(t)
	p.WriteFile(".kube/config", formatManualKubeconfig(prod, execcredential.V1, "prod, "+p.PortFlag))
	for _, c := range []struct {
		name    string
		refresh bool
		windows int
	}{{"expiry with no refresh token", false, 1}, {"expiry with a refresh token", true, 0}} {
		p.RequireSuccess("doks-auth", "cache", "clear")
		p.SetTokenPolicy(lifetime, c.refresh)
		old, err := testenv.ParseCredential(p.RequireSuccess("doks-auth", "token", "prod", p.PortFlag))
		p.RequireNoError(err)
		assertWindowCount(p, 1, "a first call")
		p.SetTokenPolicy(time.Hour, c.refresh)
		time.Sleep(lifetime + time.Second)
		p.RequireFailure("Unauthorized", "kubectl", "get", "--raw=/api", "--token="+old.Token)

		p.RequireSuccess("helm", "list")
		assertAuthenticated(p)
		assertWindowCount(p, c.windows, c.name)
	}
}

func TestSSO_ConcurrentCallers(t *testing.T) {
	p, prod := newSSOUser(t)
	p.WriteFile(".kube/config", formatManualKubeconfig(prod, execcredential.V1, "prod, "+p.PortFlag))
	// The user takes longer than the default --timeout, and than kubectl gives a request for discovery.
	slow := p.WithEnv("BROWSER", "sleep 35; "+p.Browser.Command)
	var callers sync.WaitGroup
	for i := range 16 {
		command := [][]string{{"kubectl", "get", "namespaces"}, {"helm", "list"}}[i%2]
		callers.Go(func() {
			output, err := slow.Command(command[0], command[1:]...).CombinedOutput()
			if err != nil || !strings.Contains(string(output), "NAME") {
				t.Errorf("%s: %v\n%s", command[0], err, output)
			}
		})
	}
	callers.Wait()
	assertWindowCount(p, 1, "16 callers")
}
