//go:build e2e

package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func TestSaveThenKubectlAndHelm(t *testing.T) {
	u := newUser(t)
	u.AddCluster("prod")
	token := u.Env["DIGITALOCEAN_TOKEN"]
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	assertOutputContains(u, "kube-system", "kubectl", "get", "ns")
	assertOutputContains(u, "NAME", "helm", "list")
	u.RequireSuccess("doks-auth", "doctor")

	// A desktop app has a home and nothing else. The entry carries the API's URL and where doctl's config is.
	desktop := u
	desktop.Env = map[string]string{"HOME": u.Dir, "DIGITALOCEAN_API_URL": u.API.URL}
	shell := u.WithEnv("DIGITALOCEAN_TOKEN", "").WithEnv("XDG_CONFIG_HOME", filepath.Join(u.Dir, "xdg"))
	u.WriteFile("token", token+"\n")
	u.WriteFile("xdg/doctl/config.yaml", "context: work\nauth-contexts:\n  work: "+token+"\n")
	for _, flags := range [][]string{{"--token-file", "token"}, nil} {
		shell.RequireSuccess("doks-auth", "kubeconfig", "remove", "do-nyc1-prod")
		shell.RequireSuccess("doks-auth", append([]string{"kubeconfig", "save", "prod"}, flags...)...)
		shell.RequireSuccess("doks-auth", "cache", "clear")
		desktop.Dir = t.TempDir()
		assertOutputContains(desktop, "kube-system", "kubectl", "get", "ns")
		assertOutputContains(desktop, "NAME", "helm", "list")
	}

	printed := u.WriteFile("printed", u.RequireSuccess("doks-auth", "kubeconfig", "print", "prod", "--alias", "ci"))
	assertOutputContains(u.WithEnv("KUBECONFIG", printed), "kube-system", "kubectl", "get", "ns")
}

func TestKubeconfigFollowsAReplacement(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	for _, c := range []struct {
		file    string
		command []string
	}{
		{".kube/config", []string{"kubectl", "get", "configmaps"}},
		{"other", []string{"kubectl", "--kubeconfig", "other", "get", "configmaps"}},
		{".kube/config", []string{"helm", "list"}},
	} {
		u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--namespace", "kube-public", "--kubeconfig",
			c.file)
		// kubectl rewrites the file in its own way, and the entry must survive that.
		u.RequireSuccess("kubectl", "--kubeconfig", c.file, "config", "set-context", "--current", "--namespace",
			"kube-node-lease")
		u.WriteFile(c.file, strings.Replace(u.ReadFile(c.file), "- prod\n", "- prod\n      - --recheck=0s\n", 1))
		prod = u.ReplaceCluster(prod)
		u.API.TakeCounts()

		result := u.RequireFailure("was replaced", c.command[0], c.command[1:]...)
		assertConsistentErrors(u, result.Stderr)
		u.RequireSuccess(c.command[0], c.command[1:]...)
		assertOutputContains(u, "kube-node-lease", "kubectl", "--kubeconfig", c.file, "create", "configmap", "here",
			"-o", "jsonpath={.metadata.namespace}")
		if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 1 {
			t.Errorf("%d issued tokens", issuedCount)
		}
	}
}

// No client tells a plugin which file it read, and the entry records the one that it was copied from.
func TestKubeconfig_CopiedEntryMoves(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--kubeconfig=source")
	merged := u.WithEnv("KUBECONFIG", "source").RequireSuccess("kubectl", "config", "view", "--flatten")
	portable := u.RequireSuccess("doks-auth", "kubeconfig", "print", "prod", "--portable")
	u.ReplaceCluster(prod)

	teammate := testenv.NewUserWithAPI(t, u.API).WithEnv("PATH", u.Env["PATH"])
	for _, c := range []struct {
		user          testenv.User
		file, content string
		command       []string
	}{
		{u, ".kube/config", merged, []string{"kubectl", "get", "ns"}},
		{u.WithEnv("KUBECONFIG", "missing:listed"), "listed", merged, []string{"kubectl", "get", "ns"}},
		{u, "flagged", merged, []string{"kubectl", "get", "ns", "--kubeconfig", "flagged"}},
		{teammate, "shared", portable, []string{"helm", "list", "--kubeconfig=shared"}},
	} {
		c.user.WriteFile(c.file, c.content)
		c.user.RequireSuccess("doks-auth", "list")
		c.user.RequireFailure("was replaced", c.command[0], c.command[1:]...)
		c.user.RequireSuccess(c.command[0], c.command[1:]...)
	}
}

// The old server of a replaced cluster can linger, and must get no write once any command has seen the replacement.
func TestKubectl_NoWriteReachesADeletingCluster(t *testing.T) {
	u := newUser(t)
	old := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	assertOutputContains(u, "kube-system", "kubectl", "get", "ns")
	u.API.UpdateCluster(old.ID, func(c *fakeapi.Cluster) { c.Status.State = "deleting" })
	u.AddCluster("prod")
	u.RequireFailure("was replaced", "doks-auth", "doctor")
	u.RequireFailure("was replaced", "kubectl", "create", "configmap", "written")
	u.RequireFailure("not found", "kubectl", "get", "configmap", "written")
	u.RequireSuccess("kubectl", "create", "configmap", "written")
}

func assertConsistentErrors(u testenv.User, stderr string) {
	u.T.Helper()
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "doks-auth:") && !strings.HasSuffix(line, "so run the command again\n") {
			u.T.Errorf("a rerun tells another story:\n%s", stderr)
		}
	}
}

func TestConvertedEntryWorks(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	u.WriteFile(".config/doctl/config.yaml", "access-token: "+u.Env["DIGITALOCEAN_TOKEN"]+"\n")
	u.WriteFile(".kube/config", strings.Replace(formatManualKubeconfig(prod, "client.authentication.k8s.io/v1beta1",
		prod.ID), "doks-auth, args: [token,",
		"doctl, args: [kubernetes, cluster, kubeconfig, exec-credential, --version=v1beta1, --context=default,", 1))
	u = u.WithEnv("DIGITALOCEAN_TOKEN", "").WithEnv("XDG_CONFIG_HOME", filepath.Join(u.Dir, ".config"))
	u.RequireSuccess("doks-auth", "kubeconfig", "convert")
	assertOutputContains(u, "kube-system", "kubectl", "get", "ns")
}
