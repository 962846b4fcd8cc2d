package fsutil

import "io/fs"

// IsOwnedByCurrentUser is always true: on Windows the directory's ACL decides.
func IsOwnedByCurrentUser(fs.FileInfo) bool { return true }

// IsOwnerOnly is always true: on Windows the directory's ACL decides.
func IsOwnerOnly(fs.FileInfo) bool { return true }

// CopyOwner does nothing: on Windows a new file inherits the directory's ACL.
func CopyOwner(string, fs.FileInfo) {}
