//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/execcredential"
)

// formatManualKubeconfig is a kubeconfig with the least that a user can write.
func formatManualKubeconfig(cluster fakeapi.Cluster, apiVersion, args string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]
users:
- name: u
  user:
    exec: {apiVersion: %s, command: doks-auth, args: [token, %s], interactiveMode: Never, provideClusterInfo: true}
`, cluster.Endpoint, base64.StdEncoding.EncodeToString(cluster.CA), apiVersion, args)
}

func assertOutputContains(u testenv.User, expected, name string, args ...string) {
	u.T.Helper()
	if got := u.RequireSuccess(name, args...); !strings.Contains(got, expected) {
		u.T.Errorf("%s %q: expected %q in:\n%s", name, args, expected, got)
	}
}

func TestKubectlAndHelm_Authenticate(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	for i, version := range []string{execcredential.V1, execcredential.V1beta1} {
		// The cache must not hide the upgrade.
		u.WriteFile(".kube/config", formatManualKubeconfig(prod, version, "prod, --recheck=0s"))
		release := fmt.Sprint("release-", i)
		u.RequireSuccess("helm", "install", release, getProjectPath(u, "docs/examples/chart"))
		for _, state := range []string{"running", "upgrading", "running"} {
			u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Status.State = state })
			assertOutputContains(u, release+"-from-helm", "kubectl", "get", "configmaps")
			assertOutputContains(u, release, "helm", "list")
			u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Version = "1.34.2-do.0" })
		}
	}
	if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 1 {
		t.Errorf("%d issued tokens, expected 1", issuedCount)
	}

	u.WriteFile(".kube/config", formatManualKubeconfig(prod, execcredential.V1, "prod"))
	for _, command := range [][]string{{"kubectl", "get", "namespaces"}, {"helm", "list"}} {
		revokeTokens(u)
		u.Run(command[0], command[1:]...) // may fail
		u.RequireSuccess(command[0], command[1:]...)
		if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 1 {
			t.Errorf("%s: %d issued tokens after a revocation, expected 1", command[0], issuedCount)
		}
	}
}

func TestClusterAcceptsOnlyItsOwnTokens(t *testing.T) {
	u := newUser(t)
	prod, staging := u.AddCluster("prod"), u.AddCluster("staging")
	u.WriteFile(".kube/config", formatManualKubeconfig(prod, execcredential.V1, "prod"))
	credential, err := testenv.ParseCredential(u.RequireSuccess("doks-auth", "token", "staging"))
	u.RequireNoError(err)
	u.RequireFailure("Unauthorized", "kubectl", "get", "--raw=/api", "--token="+credential.Token)

	u.WriteFile(".kube/config", formatManualKubeconfig(prod, execcredential.V1, staging.Name))
	u.RequireFailure("exit code 9", "kubectl", "get", "namespaces")
}
