package integration_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"doks-auth/internal/dev/testenv"
)

func TestSave_ConcurrentThroughTwoPaths(t *testing.T) {
	for kind, link := range map[string]func(string, string) error{"symlink": os.Symlink, "hard link": os.Link} {
		u := testenv.NewUser(t)
		u.AddCluster("prod")
		paths := []string{u.WriteFile(".kube/config", ""), filepath.Join(u.Dir, "other")}
		u.RequireNoError(link(paths[0], paths[1]))
		var saves sync.WaitGroup
		for i := range 20 {
			saves.Go(func() {
				result := u.Run("doks-auth", "kubeconfig", "save", "prod", fmt.Sprint("--alias=a", i),
					"--kubeconfig", paths[i%2])
				if result.ExitCode != 0 {
					t.Error(kind, result.Stderr)
				}
			})
		}
		saves.Wait()
		if n := len(loadKubeconfig(u).Contexts); n != 20 || u.ReadFile("other") != u.ReadFile(".kube/config") {
			t.Errorf("%s: %d contexts are left, or the paths have different content", kind, n)
		}
	}
}
