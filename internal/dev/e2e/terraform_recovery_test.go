//go:build e2e

package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

const notReplaced = "was not replaced, but the state no longer has the resources inside it"

// useHTTPBackend stores the state in a server that enforces locks.
func (s stack) useHTTPBackend() {
	var mutex sync.Mutex
	var state, lock []byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mutex.Lock()
		defer mutex.Unlock()
		switch {
		case r.Method == "LOCK" && lock != nil:
			w.WriteHeader(http.StatusLocked)
			_, _ = w.Write(lock)
		case r.Method == "LOCK":
			lock = body
		case r.Method == "UNLOCK":
			lock = nil
		case r.Method == http.MethodPost && lock == nil:
			w.WriteHeader(http.StatusConflict)
		case r.Method == http.MethodPost:
			state = body
		case state == nil:
			w.WriteHeader(http.StatusNotFound)
		default:
			_, _ = w.Write(state)
		}
	}))
	s.T.Cleanup(server.Close)
	s.WriteFile("backend.tf", strings.ReplaceAll(`terraform {
  backend "http" {
    address        = "URL"
    lock_address   = "URL"
    unlock_address = "URL"
  }
}
`, "URL", server.URL))
	s.init()
}

// failReplacement applies a consented replacement whose DELETE is forbidden.
func (s stack) failReplacement(args ...string) {
	s.T.Helper()
	args = append([]string{"apply", "-auto-approve", s.formatConsent("prod")}, args...)
	s.withAPIToken(testenv.Team, fakeapi.ScopeWrite).requireError("Unable to delete cluster", args...)
}

func (s stack) hasSnapshot() bool {
	s.T.Helper()
	stored, err := s.readState().ListGuards()[0].GetPrivate("snapshot")
	s.RequireNoError(err)
	return stored != nil
}

func TestTerraform_RecoveryFromFailedReplacement(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.useHTTPBackend()
		s.apply()
		addresses := s.listManaged()

		// A second failure must not overwrite the first one's snapshot.
		s.failReplacement(largerNodes)
		s.failReplacement(largerNodes)
		if remaining := s.listManaged(); slices.Contains(remaining, "helm_release.app") {
			t.Fatalf("the failed apply left %q, so this test shows nothing", remaining)
		}
		s.requireDenial("plan "+largerNodes, wouldDestroy, "--restore-state")
		s.requireDenial("destroy -auto-approve", notReplaced)
		denial := s.requireDenial("apply -auto-approve", notReplaced)
		s.withAPIToken("theirs").RequireFailure("not of the team", "doks-auth", "terraform", "--restore-state")
		output := s.runAdvice(denial, "--restore-state")
		if output != "restored helm_release.app\nrestored kubernetes_config_map_v1.settings\n" {
			t.Fatalf("--restore-state printed:\n%s", output)
		}
		if !slices.Equal(s.listManaged(), addresses) || s.hasSnapshot() {
			t.Fatalf("the restored state has %q, and hasSnapshot is %t", s.listManaged(), s.hasSnapshot())
		}
		s.requireEmptyPlan()

		// The same apply completes the replacement once the DELETE is allowed.
		s.setVariable("node_size", "s-4vcpu-8gb")
		s.failReplacement()
		s.requireReplacement("prod", "apply", "-auto-approve", s.formatConsent("prod"))
		s.requireApps()
		if s.hasSnapshot() {
			t.Fatal("the snapshot outlived the replacement")
		}

		// A deleted cluster's resources are not restored, and its replacement needs no consent.
		s.failReplacement("-replace=" + clusterAddress)
		s.API.DeleteCluster(s.getCluster("prod").ID)
		s.RequireFailure("were not restored", "doks-auth", "terraform", "--restore-state")
		s.apply()
		s.requireApps()

		// A version that is no longer offered does not block the destroy of a deleted cluster.
		s.API.DeleteCluster(s.getCluster("prod").ID)
		s.destroy("-var=kubernetes_version=1.33.1-do.0")
	})
}

// The digitalocean provider takes the other team's 404 for a successful delete, and creates a cluster in that team.
func TestTerraform_SavedReplacementInAnotherTeam(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.apply()
		s.run("plan", "-out=saved", "-replace="+clusterAddress, s.formatConsent("prod"))
		s.withAPIToken("theirs").requireError(otherTeam, "apply", "saved")

		denial := s.requireDenial("plan", "no longer in the state", "state rm")
		s.runAdvice(denial, "--restore-state")
		s.run("state", "rm", clusterAddress)
		s.addAdvisedImport(denial)
		s.requireEmptyPlan()
		s.requireApps()
	})
}
