//go:build e2e

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"doks-auth/internal/dev/testenv"
)

// Each round saves one entry with different flags at once, while kubectl config holds its lock and has truncated the
// file. The commands set different values, so every serial order has the same result.
//
// kubectl reads the file before it takes the lock, and reverts whatever any program writes in between. So the API
// holds the saves back until kubectl has the lock.
func TestKubeconfig_ParallelSavesAreSerializable(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.AddCluster("prod")
	tokenFile := u.WriteFile("token", u.Env["DIGITALOCEAN_TOKEN"])
	var apiGate sync.RWMutex
	apiURL, err := url.Parse(u.API.URL)
	u.RequireNoError(err)
	proxy := httputil.NewSingleHostReverseProxy(apiURL)
	gatedAPI := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		apiGate.RLock()
		defer apiGate.RUnlock()
		proxy.ServeHTTP(w, r)
	}))
	defer gatedAPI.Close()
	u = u.WithEnv("DIGITALOCEAN_API_URL", gatedAPI.URL)
	newSave := func(flag string) []string {
		return []string{"kubeconfig", "save", "prod", "--alias=a", "--set-current-context=false", flag}
	}
	// Flags are in the order of their first save.
	viewSorted := func() []string {
		return slices.Sorted(strings.Lines(u.RequireSuccess("kubectl", "config", "view", "--raw")))
	}
	u.RequireSuccess("doks-auth", newSave("--namespace=first")...)
	path, initial := filepath.Join(u.Dir, ".kube", "config"), u.ReadFile(".kube/config")

	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		flags := []string{
			fmt.Sprintf("--ttl=%dh", 2+round), fmt.Sprint("--namespace=n", round),
			fmt.Sprint("--sso-port=", 9000+round), "--token-file=" + tokenFile, fmt.Sprint("--alias=b", round),
		}
		random.Shuffle(len(flags), func(i, j int) { flags[i], flags[j] = flags[j], flags[i] })
		flags = flags[:3+random.IntN(3)]
		kubectlArgs := []string{"config", "set-context", "other", fmt.Sprint("--namespace=k", round)}

		u.WriteFile(".kube/config", initial)
		u.RequireSuccess("kubectl", kubectlArgs...)
		for _, flag := range flags {
			u.RequireSuccess("doks-auth", newSave(flag)...)
		}
		expected := viewSorted()

		u.WriteFile(".kube/config", initial)
		var commands sync.WaitGroup
		start := func(delay time.Duration, name string, args ...string) {
			commands.Go(func() {
				time.Sleep(delay)
				if output, err := u.Command(name, args...).CombinedOutput(); err != nil {
					t.Errorf("%s %q: %v\n%s", name, args, err, output)
				}
			})
		}
		apiGate.Lock()
		// Some saves first read the file before the truncation, some during it, and some after the write.
		for _, flag := range flags {
			start(time.Duration(random.IntN(3)*random.IntN(500))*time.Millisecond, "doks-auth", newSave(flag)...)
		}
		start(0, "strace", append([]string{"--follow-forks", "--output=/dev/null", "--trace-path=" + path,
			"--trace=write", "--inject=write:delay_enter=500ms", "kubectl"}, kubectlArgs...)...)
		wasTruncated := waitForEmptyFile(path)
		apiGate.Unlock()
		commands.Wait()
		if actual := viewSorted(); !wasTruncated || !slices.Equal(actual, expected) {
			t.Fatalf("round %d, flags %q, truncation seen: %t\ngot\n%s\nexpected\n%s", round, flags, wasTruncated,
				strings.Join(actual, ""), strings.Join(expected, ""))
		}
	}
}

func waitForEmptyFile(path string) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if info, err := os.Stat(path); err == nil && info.Size() == 0 {
			return true
		}
	}
	return false
}
