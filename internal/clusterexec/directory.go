// Package clusterexec runs a command against one cluster: its temporary directory, its process and its optional proxy.
package clusterexec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"doks-auth/internal/clierror"
)

// CacheVariable is set in the temporary kubeconfig's exec block. It gives doks-auth token its cache directory.
const CacheVariable = "DOKS_AUTH_EXEC_CACHE"

const directoryPrefix = "doks-auth-exec-"

// Directory is the absolute path of one run's private temporary directory.
type Directory string

// CreateDirectory creates a directory that only the current user can access.
func CreateDirectory() (Directory, error) {
	parent, err := filepath.Abs(os.TempDir())
	if strings.ContainsRune(parent, filepath.ListSeparator) {
		err = fmt.Errorf("KUBECONFIG cannot hold a path that contains %q", filepath.ListSeparator)
	}
	var path string
	if err == nil {
		path, err = os.MkdirTemp(parent, directoryPrefix)
	}
	if err != nil {
		return "", clierror.New(clierror.Other, "cannot create a temporary directory in %s: %v", parent, err).
			WithHint("set TMPDIR, or TMP on Windows, to another writable directory")
	}
	return Directory(path), nil
}

// GetKubeconfigPath returns the value of the command's KUBECONFIG.
func (d Directory) GetKubeconfigPath() string { return filepath.Join(string(d), "kubeconfig") }

// GetTokenCachePath returns the token cache of a run that cannot use the user's.
func (d Directory) GetTokenCachePath() string { return filepath.Join(string(d), "tokens") }

// GetDiscoveryCachePath returns the KUBECACHEDIR of a run with a proxy, whose port no later run will have.
func (d Directory) GetDiscoveryCachePath() string { return filepath.Join(string(d), "discovery") }

// Remove removes the kubeconfig first, which signals to RemoveOrphanedCache that the run has ended.
func (d Directory) Remove() error {
	_ = os.Remove(d.GetKubeconfigPath()) // RemoveAll reports a failure
	return os.RemoveAll(string(d))
}

// RemoveOrphanedCache removes cachePath if it is the token cache of a run that has ended. A plugin calls it after its
// last write: one that outlives the run would otherwise recreate the directory, with a token in it.
func RemoveOrphanedCache(cachePath string) {
	d := Directory(filepath.Dir(cachePath))
	if !strings.HasPrefix(filepath.Base(string(d)), directoryPrefix) || cachePath != d.GetTokenCachePath() {
		return
	}
	if _, err := os.Stat(d.GetKubeconfigPath()); errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(cachePath)
		_ = os.Remove(string(d))
	}
}
