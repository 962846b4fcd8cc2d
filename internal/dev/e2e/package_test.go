//go:build e2e && dist

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
)

// TestPackage installs the deb that make dist built under a root of its own, and then upgrades it.
func TestPackage(t *testing.T) {
	u := newUser(t)
	debs, err := filepath.Glob(getProjectPath(u, "dist/*_linux_"+runtime.GOARCH+".deb"))
	if err != nil || len(debs) != 1 {
		t.Fatalf("expected one deb from make dist, got %q: %v", debs, err)
	}
	root := filepath.Join(u.Dir, "root")
	u.WriteFile("root/var/lib/dpkg/status", "")
	install := func(deb string) {
		u.WithEnv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").
			RequireSuccess("dpkg", "--root", root, "--log", "dpkg.log", "--force-not-root", "--install", deb)
	}
	install(debs[0])
	for _, file := range []string{
		"man/man1/doks-auth-kubeconfig-save.1", "bash-completion/completions/doks-auth",
		"zsh/vendor-completions/_doks-auth",
	} {
		_, err := os.Stat(filepath.Join(root, "usr/share", file))
		u.RequireNoError(err)
	}

	installed := filepath.Join(root, "usr/bin/doks-auth")
	u = u.WithEnv("PATH", filepath.Dir(installed)+":"+os.Getenv("PATH"))
	commit := u.RequireSuccess("git", "-C", getProjectPath(u, "."), "log", "-1", "--format=format:%H")
	assertOutputContains(u, "(commit "+commit, installed, "version")
	// This runs in the package's provider binary.
	assertOutputContains(u, "doksauth_guard", installed, "terraform", "prod")
	u.AddCluster("prod")
	u.RequireSuccess(installed, "kubeconfig", "save", "prod")
	assertOutputContains(u, "command: "+installed+"\n", "kubectl", "config", "view")
	assertOutputContains(u, "kube-system", "kubectl", "get", "ns")

	u.RequireSuccess("dpkg-deb", "--raw-extract", debs[0], "newer")
	version := regexp.MustCompile(`(?m)^Version: .*`)
	u.WriteFile("newer/DEBIAN/control", version.ReplaceAllString(u.ReadFile("newer/DEBIAN/control"), "Version: 999"))
	u.WriteFile("newer/DEBIAN/conffiles", "") // dpkg-deb refuses the blank line that it has
	u.RequireSuccess("dpkg-deb", "--build", "-Znone", "newer", "newer.deb")
	install("newer.deb")
	u.API.TakeCounts()
	assertOutputContains(u, "kube-system", "kubectl", "get", "ns")
	assertOutputContains(u, "NAME", "helm", "list")
	if calls := u.API.TakeCounts().Requests; calls != 0 {
		t.Errorf("%d API calls: the cache did not survive the upgrade", calls)
	}
}
