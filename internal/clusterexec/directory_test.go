package clusterexec

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRemoveOrphanedCache(t *testing.T) {
	for _, c := range []struct {
		name, cachePath          string
		hasKubeconfig, isRemoved bool
	}{
		{"ended run", "doks-auth-exec-1/tokens", false, true},
		{"running run", "doks-auth-exec-1/tokens", true, false},
		{"user's cache", ".cache/doks-auth", false, false},
		{"user's cache in a directory with the prefix", "doks-auth-exec-1/doks-auth", false, false},
		{"other directory named tokens", "project/tokens", false, false},
	} {
		cachePath := filepath.Join(t.TempDir(), c.cachePath)
		requireNoError(t, os.MkdirAll(cachePath, 0o700))
		tokenPath := filepath.Join(cachePath, "token.json")
		requireNoError(t, os.WriteFile(tokenPath, nil, 0o600))
		if c.hasKubeconfig {
			requireNoError(t, os.WriteFile(Directory(filepath.Dir(cachePath)).GetKubeconfigPath(), nil, 0o600))
		}
		RemoveOrphanedCache(cachePath)
		for _, path := range []string{tokenPath, filepath.Dir(cachePath)} {
			if _, err := os.Stat(path); (err != nil) != c.isRemoved {
				t.Errorf("%s: stat %s: %v, expected isRemoved=%t", c.name, path, err, c.isRemoved)
			}
		}
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
