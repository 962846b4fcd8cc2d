//go:build unix

package kubeconfig

import (
	"io/fs"
	"os"
	"syscall"
)

func hasHardLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// hashFileIdentity returns a value that is equal for all paths of one file.
func hashFileIdentity(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// createLockFile creates path exclusively, with the mode that identifies a doks-auth lock.
func createLockFile(path string) (remove func(), err error) {
	lock, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownLockMode)
	if err != nil {
		return nil, err
	}
	lock.Close()
	return func() { os.Remove(path) }, nil
}

// retryWhileOpen calls operation once: on Unix, another process's open file blocks no operation.
func retryWhileOpen(operation func() error) error { return operation() }
