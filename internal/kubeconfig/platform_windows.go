package kubeconfig

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const sharingTimeout = 2 * time.Second

// hasHardLinks is always false: on Windows, FileInfo does not count links.
func hasHardLinks(fs.FileInfo) bool { return false }

// hashFileIdentity returns a value that is equal for all paths of one file. FileInfo does not export the file ID.
func hashFileIdentity(info fs.FileInfo) uint64 { return uint64(info.Size()) }

// createLockFile creates path exclusively. Windows deletes it when the handle closes, even if the process is killed.
func createLockFile(path string) (remove func(), err error) {
	var lock *os.File
	err = retryWhileOpen(func() error {
		lock, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
		return err
	})
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// retryWhileOpen retries operation for up to sharingTimeout. Windows refuses to replace a file that any reader has
// open, and to open one that is being replaced or deleted.
func retryWhileOpen(operation func() error) error {
	deadline := time.Now().Add(sharingTimeout)
	for {
		err := operation()
		isTransient := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !isTransient || time.Now().After(deadline) {
			return err
		}
		time.Sleep(minPollInterval)
	}
}
