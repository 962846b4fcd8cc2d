//go:build unix

package fsutil

import (
	"io/fs"
	"os"
	"syscall"
)

// IsOwnedByCurrentUser reports whether the current user owns the file.
func IsOwnedByCurrentUser(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

// IsOwnerOnly reports whether the file's mode grants access only to its owner.
func IsOwnerOnly(info fs.FileInfo) bool {
	return info.Mode().Perm()&0o077 == 0
}

// CopyOwner gives path the owner and group of another file, as far as the user may.
func CopyOwner(path string, from fs.FileInfo) {
	stat := from.Sys().(*syscall.Stat_t)
	_ = os.Chown(path, int(stat.Uid), int(stat.Gid))
}
