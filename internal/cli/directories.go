package cli

import (
	"os"
	"os/user"
	"path/filepath"

	"github.com/adrg/xdg"

	"doks-auth/internal/fsutil"
)

// getOwnDirectory returns the doks-auth directory under base, which the variable may have set, or "" if there is none.
// rootFallback is base's default under root's own home directory.
func getOwnDirectory(base, variable, rootFallback string) string {
	// With no HOME, xdg takes the file system's root for it.
	if xdg.Home == "/" && !filepath.IsAbs(os.Getenv(variable)) {
		return ""
	}
	// Under sudo -E, a directory that root created there would be of no use to its owner.
	if os.Geteuid() == 0 && isUnderOtherUsersDirectory(base) {
		root, err := user.LookupId("0")
		if err != nil {
			return ""
		}
		base = filepath.Join(root.HomeDir, rootFallback)
	}
	return filepath.Join(base, "doks-auth")
}

func isUnderOtherUsersDirectory(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && !fsutil.IsOwnedByCurrentUser(info) {
			return true
		}
	}
	return false
}
