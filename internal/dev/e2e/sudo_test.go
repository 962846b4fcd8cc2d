//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"doks-auth/internal/dev/testenv"
)

// In a user namespace the test's user is root, and the real root, who owns /tmp, is another user. A test that runs as
// the real root gives the home directory away instead. A mount namespace hides root's own home directory.
func TestToken_RootLeavesNothingInAnotherUsersHome(t *testing.T) {
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	rootHome, unshareFlags := t.TempDir(), "--map-root-user"
	if os.Geteuid() == 0 {
		u.RequireNoError(os.Chown(u.Dir, 1000, 1000))
		unshareFlags = "--mount"
	}
	for range 2 {
		u.RequireSuccess("unshare", "--mount", unshareFlags, "sh", "-c",
			`mount --bind "$0" ~root && "$1" token prod`, rootHome, testenv.Binary)
	}
	files, err := os.ReadDir(u.Dir)
	u.RequireNoError(err)
	records, err := filepath.Glob(filepath.Join(rootHome, ".cache", "doks-auth", "*.json"))
	u.RequireNoError(err)
	if issuedCount := u.API.TakeCounts().IssuedTokens; len(files) > 0 || len(records) != 1 || issuedCount != 1 {
		t.Errorf("the user's home has %v, root's cache has %q, and %d tokens were issued", files, records, issuedCount)
	}
}
