//go:build e2e

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// crossCompile builds pkg for another platform.
func crossCompile(t *testing.T, goos, goarch, pkg, outputPath string) {
	t.Helper()
	build := exec.Command("go", "build", "-trimpath", "-tags=nethttpomithttp2", "-o", outputPath, pkg)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s for %s/%s: %v\n%s", pkg, goos, goarch, err, output)
	}
}

// requireAcceptedToken returns the token of the ExecCredential in stdout, which cluster must accept.
func requireAcceptedToken(u testenv.User, cluster fakeapi.Cluster, stdout string) string {
	u.T.Helper()
	credential, err := testenv.ParseCredential(stdout)
	if err != nil || !u.API.AcceptsToken(cluster.ID, credential.Token) {
		u.T.Fatalf("cluster %s does not accept the credential: %v", cluster.ID, err)
	}
	return credential.Token
}

func TestARM64_TokenAndSave(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	binary := filepath.Join(t.TempDir(), "doks-auth")
	crossCompile(t, "linux", "arm64", "doks-auth", binary)

	issued := requireAcceptedToken(u, prod, u.RequireSuccess("qemu-aarch64", binary, "token", "prod"))
	cached := requireAcceptedToken(u, prod, u.RequireSuccess("qemu-aarch64", binary, "token", "prod"))
	if cached != issued {
		t.Error("the second run did not use the cache")
	}
	u.RequireSuccess("qemu-aarch64", binary, "kubeconfig", "save", "prod")
	if server := u.RequireSuccess("kubectl", "config", "view", "-o=jsonpath={..server}"); server != prod.Endpoint {
		t.Errorf("the saved server is %q, expected %q", server, prod.Endpoint)
	}
}
