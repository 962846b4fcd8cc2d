package adopt_test

import (
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestDryRun_DiffEqualsWrite(t *testing.T) {
	enterStack(t, flatStack)
	before := readTree(t)
	diff, _, _ := runCommand(t, "--write --dry-run")
	if !maps.Equal(readTree(t), before) {
		t.Fatal("--dry-run changed files")
	}
	requireAdoption(t, "")
	written := readTree(t)

	enterStack(t, flatStack)
	apply := exec.Command("git", "apply")
	apply.Stdin = strings.NewReader(diff)
	if output, err := apply.CombinedOutput(); err != nil || !maps.Equal(readTree(t), written) {
		t.Fatalf("git apply gave other files than --write: %v\n%s\n%s", err, output, diff)
	}
}

func TestDryRun_RedactsToken(t *testing.T) {
	enterStack(t, clusterResource+`provider "digitalocean" { token = "`+apiToken+`" }`+interpolatedProvider)
	diff, _, _ := runCommand(t, "--dry-run")
	if strings.Contains(diff, apiToken) || !strings.Contains(diff, `token = "[redacted]"`) {
		t.Errorf("expected a redacted token in:\n%s", diff)
	}
}

func TestPrint_NamesPendingEdits(t *testing.T) {
	enterStack(t, flatStack)
	before := readTree(t)
	stdout, stderr, _ := runCommand(t, "")
	if !maps.Equal(readTree(t), before) || !strings.Contains(stderr, "edits to main.tf") {
		t.Fatalf("expected no change, and a message that names main.tf: %s", stderr)
	}
	requireAdoption(t, "")
	if written := readFile(t, "doks-auth.tf"); stdout != written {
		t.Errorf("printed:\n%s\nwritten:\n%s", stdout, written)
	}
}

func TestWrite_KeepsSymlinkAndMode(t *testing.T) {
	enterStack(t, clusterResource+"-- ../shared.tf --"+interpolatedProvider)
	requireNoError(t, os.Symlink("../shared.tf", "providers.tf"))
	requireNoError(t, os.Chmod("../shared.tf", 0o400))
	requireRejection(t, "", "cannot write providers.tf: it is read-only")

	requireNoError(t, os.Chmod("../shared.tf", 0o600))
	requireAdoption(t, "")
	assertContents(t, "../shared.tf: doks_auth.host")
	if info, err := os.Stat("providers.tf"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v, expected mode 0600", info, err)
	}
}
