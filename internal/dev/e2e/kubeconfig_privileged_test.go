//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"doks-auth/internal/dev/testenv"
)

// These tests need mount namespaces or root, which make test does not require.

// runWithMounts runs script as root of a new user and mount namespace.
func runWithMounts(u testenv.User, script string) testenv.Result {
	u.T.Helper()
	return u.Run("unshare", "--map-root-user", "--mount", "sh", "-ec", script)
}

// A container is often given the kubeconfig as a mount point, which cannot be replaced.
func TestKubeconfig_SingleFileMount(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.WriteFile(".kube/config", "")
	u.WriteFile("container/config", "")
	result := runWithMounts(u, `mount --bind .kube/config container/config
		doks-auth kubeconfig save prod --kubeconfig container/config`)
	left, _ := os.ReadDir(filepath.Join(u.Dir, "container"))
	if result.ExitCode != 0 || len(left) != 1 ||
		u.RequireSuccess("kubectl", "config", "current-context") != "do-nyc1-prod\n" {
		t.Errorf("%+v: left %v, and the file is %q", result, left, u.ReadFile(".kube/config"))
	}
}

// The mounted file is on a file system of one page, so the write in place fails after its first page.
func TestKubeconfig_FailedWriteInPlaceIsUndone(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.WriteFile("original", "current-context: a\n# "+strings.Repeat("a", os.Getpagesize()-100)+"\n")
	u.WriteFile(".kube/config", "")
	result := runWithMounts(u, `mkdir small; mount -t tmpfs -o size=1 none small
		cp original small; mount --bind small/original .kube/config
		doks-auth kubeconfig save prod || cmp original .kube/config`)
	left, _ := os.ReadDir(filepath.Join(u.Dir, ".kube"))
	if result.ExitCode != 0 || !strings.Contains(result.Stderr, "no space left") || len(left) != 1 {
		t.Errorf("%+v: left %v", result, left)
	}
}

func TestKubeconfig_ReadOnlyMount(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	const mount = "mount --bind -o ro .kube .kube; "
	result := runWithMounts(u, mount+"doks-auth kubeconfig sync; doks-auth kubeconfig save prod")
	if result.ExitCode != 0 {
		t.Errorf("with nothing to change: %+v", result)
	}
	result = runWithMounts(u, mount+"doks-auth kubeconfig save prod --alias=b")
	if result.ExitCode == 0 || !strings.Contains(result.Stderr, "read-only file system") {
		t.Errorf("with a change: %+v", result)
	}
	// Another file of the list can be written.
	u.WriteFile("first", "")
	u.AddCluster("staging")
	result = runWithMounts(u, mount+"KUBECONFIG=first:.kube/config doks-auth kubeconfig save staging")
	if result.ExitCode != 0 || !strings.Contains(u.ReadFile("first"), "staging") {
		t.Errorf("with a writable first file: %+v", result)
	}
}

func TestKubeconfig_AnotherUsersFile(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	path, owner := u.WriteFile(".kube/config", ""), 12345
	if err := os.Chown(path, owner, owner); err != nil {
		t.Fatalf("this test must run as root: %v", err)
	}
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--alias=a")
	info, err := os.Stat(path)
	u.RequireNoError(err)
	if got := info.Sys().(*syscall.Stat_t).Uid; int(got) != owner {
		t.Fatalf("the file now belongs to %d", got)
	}

	before := u.ReadFile(".kube/config")
	u.ReplaceCluster(prod)
	tokenCommand := "doks-auth " + u.RequireSuccess("kubectl", "config", "view", "-o=jsonpath={..args[*]}") +
		" --recheck=0s"
	result := u.RequireFailure("belongs to another user", "sh", "-c", tokenCommand)
	_, hint, _ := strings.Cut(result.Stderr, "run: ")
	u.RequireFailure("kubeconfig-copy, so run the command again", "sh", "-c", hint+tokenCommand)
	if u.ReadFile(".kube/config") != before {
		t.Error("the file was changed")
	}
}
