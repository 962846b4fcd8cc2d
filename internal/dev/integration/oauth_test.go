package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// fakeDoctl renews as doctl's source does: not while DIGITALOCEAN_ACCESS_TOKEN is set, only for the context that it is
// given, and by replacing the config. Like an API token without account:read, it then fails.
const fakeDoctl = `#!/bin/sh
echo "$@" >> "$HOME/doctl-runs"
config=$HOME/.config/doctl/config.yaml
case "$*" in "account get "*"--config=$config --context=work") ;; *) exit 2 ;; esac
test -z "$DIGITALOCEAN_ACCESS_TOKEN" && sleep 0.2 && mv "$HOME/renewed.yaml" "$config"
exit 1
`

const doctlConfigPath = ".config/doctl/config.yaml"

func formatOAuthConfig(token string, lifetime time.Duration) string {
	return fmt.Sprintf("auth-contexts:\n  work: %s\ncontext: work\noauth-tokens:\n  work:\n    expires-at: %q\n"+
		"    refresh-token: refresh-secret\n", token, time.Now().Add(lifetime).UTC().Format(time.RFC3339))
}

// oauthUser has a login from doctl auth login whose tokens cannot read their team.
type oauthUser struct {
	user  testenv.User
	token string
}

func newOAuthUser(t *testing.T) *oauthUser {
	u := testenv.NewUser(t).WithEnv("DIGITALOCEAN_TOKEN", "")
	u.RequireNoError(os.Chmod(u.WriteFile("bin/doctl", fakeDoctl), 0o700))
	u.WriteFile("doctl-runs", "")
	o := &oauthUser{user: u.WithEnv("PATH", filepath.Join(u.Dir, "bin")+":"+u.Env["PATH"])}
	o.token = u.API.NewAPIToken(testenv.Team, fakeapi.ScopeAccount)
	u.WriteFile(doctlConfigPath, formatOAuthConfig(o.token, time.Hour))
	return o
}

// expire ends the current token, and gives doctl the next one.
func (o *oauthUser) expire() {
	o.user.API.RevokeAPIToken(o.token)
	o.user.WriteFile(doctlConfigPath, formatOAuthConfig(o.token, -time.Minute))
	o.token = o.user.API.NewAPIToken(testenv.Team, fakeapi.ScopeAccount)
	o.user.WriteFile("renewed.yaml", formatOAuthConfig(o.token, time.Hour))
}

func (o *oauthUser) assertDoctlRuns(expected int) {
	o.user.T.Helper()
	if runs := o.user.ReadFile("doctl-runs"); strings.Count(runs, "\n") != expected {
		o.user.T.Errorf("expected %d runs of doctl, got:\n%s", expected, runs)
	}
}

func TestOAuth_ParallelCallersRunDoctlOnce(t *testing.T) {
	o := newOAuthUser(t)
	u := o.user.WithEnv("DIGITALOCEAN_ACCESS_TOKEN", "another-token")
	prod := u.AddCluster("prod")
	assertValidToken(u, prod, u.Run("doks-auth", "token", "prod", "--context=work"))
	o.expire()
	assertValidToken(u, prod, u.Run("doks-auth", "token", prod.ID, "--context=work", "--recheck=1h"))
	o.assertDoctlRuns(0)

	u.API.TakeCounts()
	var callers sync.WaitGroup
	for i := range 8 {
		// Half of them have another cache, and so share only doctl's config.
		caller := u.WithEnv("XDG_CACHE_HOME", filepath.Join(u.Dir, []string{".cache", "other-cache"}[i%2]))
		callers.Go(func() {
			assertValidToken(u, prod, u.RunCommand(caller.CommandAsWriter("token", "prod", "--context=work")))
		})
	}
	callers.Wait()
	o.assertDoctlRuns(1)
	if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 1 {
		t.Errorf("%d tokens were issued, expected only the one for the empty cache", issuedCount)
	}
}

func TestOAuth_EntryFollowsAReplacementAfterRenewals(t *testing.T) {
	o := newOAuthUser(t)
	u := o.user
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	o.expire()
	u.RequireSuccess("doks-auth", "list")
	o.expire()
	prod = u.ReplaceCluster(prod)
	u.RequireSuccess("doks-auth", "kubeconfig", "sync")
	if !strings.Contains(u.ReadFile(".kube/config"), prod.ID) {
		t.Error("the entry did not move")
	}

	// A new login may be to another team.
	_, err := u.API.AddCluster(fakeapi.Cluster{Team: "theirs", Name: "prod"})
	u.RequireNoError(err)
	u.WriteFile(doctlConfigPath, formatOAuthConfig(u.API.NewAPIToken("theirs", fakeapi.ScopeAccount), time.Hour))
	u.RequireFailure("may be another team's", "doks-auth", "kubeconfig", "sync")
}

func TestOAuth_FailedRenewal(t *testing.T) {
	o := newOAuthUser(t)
	u := o.user
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "token", "prod")
	o.expire()
	u.RequireNoError(os.Remove(filepath.Join(u.Dir, "renewed.yaml")))

	// An outage that also stops doctl locks nobody out.
	u.API.InjectFault(fakeapi.Fault{Status: 501, Times: 1})
	assertValidToken(u, prod, u.RunCommand(u.CommandAsWriter("token", "prod")))

	for _, user := range []testenv.User{u, u.WithEnv("PATH", t.TempDir())} {
		result := user.RequireFailure("run: doctl auth login --context=work", "doks-auth", "token", "prod",
			"--recheck=0s")
		if result.ExitCode != 4 || strings.Contains(result.Stderr, "secret") {
			t.Errorf("got %+v", result)
		}
	}
}
