//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/execcredential"
)

// blueGreen is two live clusters, of which the active one has the name prod and the tag live.
type blueGreen struct {
	user            testenv.User
	active, standby fakeapi.Cluster
}

func (b *blueGreen) swap() {
	b.active, b.standby = b.standby, b.active
	b.user.API.UpdateCluster(b.standby.ID, func(c *fakeapi.Cluster) { c.Name, c.Tags = "prod-old", nil })
	b.user.API.UpdateCluster(b.active.ID, func(c *fakeapi.Cluster) { c.Name, c.Tags = "prod", []string{"live"} })
}

// listWritten returns the names of the cluster's ConfigMaps and Helm secrets.
func (b *blueGreen) listWritten(cluster fakeapi.Cluster) string {
	admin := testenv.NewUserWithAPI(b.user.T, b.user.API)
	admin.WriteFile(".kube/config", formatManualKubeconfig(cluster, execcredential.V1, cluster.ID))
	return admin.RequireSuccess("kubectl", "get", "configmaps,secrets", "--all-namespaces", "-o=name")
}

func TestSwap_NoWriteReachesTheOldCluster(t *testing.T) {
	base := newUser(t)
	b := &blueGreen{user: base, active: base.AddCluster("blue"), standby: base.AddCluster("green")}
	b.swap()
	chart := getProjectPath(base, "docs/examples/chart")
	// cat as PID 1 reaps nothing. The first read leaves it the zombie of a background revalidation.
	const withoutReaper = `mkfifo done; { kubectl get ns; sleep 1; "$@"; } > done 2>&1 & exec cat done`

	for i, test := range []struct {
		name      string
		saveArgs  []string
		latency   time.Duration
		copyCount int
		prefix    []string
	}{
		{name: "at once", saveArgs: []string{"prod"}},
		{name: "by tag", saveArgs: []string{"tag:live"}},
		{name: "in parallel", saveArgs: []string{"prod"}, latency: 300 * time.Millisecond, copyCount: 2},
		{name: "with --token-command", saveArgs: []string{"prod", "--token-command=printenv DIGITALOCEAN_TOKEN"}},
		{name: "with a 3 s API", saveArgs: []string{"prod"}, latency: 3 * time.Second},
		{name: "with --follow=name", saveArgs: []string{"prod", "--follow=name"}},
		{
			name: "under a PID 1 that reaps nothing", saveArgs: []string{"prod"},
			prefix: []string{"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "sh", "-c"},
		},
	} {
		u := testenv.NewUserWithAPI(t, base.API)
		u.RequireSuccess("doks-auth", append([]string{"kubeconfig", "save", "--alias=get"}, test.saveArgs...)...)
		u.RequireSuccess("kubectl", "create", "configmap", fmt.Sprint("before-", i))
		if test.prefix != nil {
			// With --token-command the background process cannot learn of the swap either.
			u.RequireSuccess("doks-auth", "kubeconfig", "save", "--alias=get", "prod",
				"--token-command=printenv DIGITALOCEAN_TOKEN")
			u.AgeRevalidations(time.Minute)
		}
		b.swap()
		u.API.Configure(func(s *fakeapi.Settings) { s.Latency = test.latency })

		marker := fmt.Sprint("after-", i)
		var writers sync.WaitGroup
		for n := range test.copyCount + 1 {
			for j, command := range [][]string{
				{"kubectl", "create", "configmap", fmt.Sprint(marker, "-a", n)},
				{"kubectl", "--context", "get", "-n", "default", "create", "configmap", fmt.Sprint(marker, "-b", n)},
				{"helm", "--kube-context", "get", "upgrade", "--install", fmt.Sprint(marker, "-c", n), chart},
			} {
				if test.prefix != nil {
					script := strings.ReplaceAll(withoutReaper, "done", fmt.Sprint("done", j))
					command = slices.Concat(test.prefix, []string{script, "sh"}, command)
				}
				writers.Go(func() {
					result := u.Run(command[0], command[1:]...)
					output := result.Stdout + result.Stderr
					// With --follow=name, a command that starts after another has moved the entry succeeds.
					if !strings.Contains(output, "exit code 9") &&
						(result.ExitCode != 0 || test.name != "with --follow=name") {
						t.Errorf("%s: %q was not refused:\n%s", test.name, command, output)
					}
				})
			}
		}
		writers.Wait()
		u.API.Configure(func(s *fakeapi.Settings) { s.Latency = 0 })
		if written := b.listWritten(b.standby); strings.Contains(written, marker) ||
			!strings.Contains(written, fmt.Sprint("before-", i)) {
			t.Errorf("%s: the old cluster has:\n%s", test.name, written)
		}

		u.RequireSuccess("doks-auth", "kubeconfig", "repair", "get", "--to="+b.active.ID)
		u.RequireSuccess("kubectl", "create", "configmap", marker)
		if written := b.listWritten(b.active); !strings.Contains(written, marker) {
			t.Errorf("%s: the new cluster has:\n%s", test.name, written)
		}
	}
}

func TestKubectl_APIRequests(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--alias=strict", "--recheck=0s")
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	assertRequestCount := func(expected int, after string) {
		t.Helper()
		if actual := u.API.TakeCounts().Requests; actual != expected {
			t.Errorf("%d API requests after %s, expected %d", actual, after, expected)
		}
	}
	// A new token starts no background revalidation, whose request would count too.
	u.RequireSuccess("doks-auth", "token", "prod", "--refresh")
	u.API.TakeCounts()
	u.RequireSuccess("kubectl", "--namespace", "default", "get", "configmaps")
	assertRequestCount(0, "a read")
	u.RequireSuccess("kubectl", "create", "configmap", "one")
	assertRequestCount(1, "a write")

	u.API.InjectFault(fakeapi.Fault{Status: http.StatusServiceUnavailable})
	u.RequireSuccess("kubectl", "create", "configmap", "in-outage")
	u.RequireSuccess("helm", "install", "in-outage", getProjectPath(u, "docs/examples/chart"))
	u.RequireFailure("exit code 8", "kubectl", "--context=strict", "create", "configmap", "strict")

	// With no discovery cache, kubectl runs a failing plugin five times.
	u.WaitForBackground()
	u.API.ClearFaults()
	u.API.InjectFault(fakeapi.Fault{Hang: true})
	u.RequireSuccess("doks-auth", "cache", "clear")
	u.WriteFile("short-timeout", formatManualKubeconfig(prod, execcredential.V1, "prod, --timeout=1s"))
	u.API.TakeCounts()
	u.RequireFailure("exit code 8", "kubectl", "--kubeconfig=short-timeout", "--cache-dir="+t.TempDir(), "get", "pods")
	assertRequestCount(1, "a command with a hanging API")

	u.API.ClearFaults()
	u.API.DeleteCluster(prod.ID)
	u.RequireFailure("exit code 5", "kubectl", "--cache-dir="+t.TempDir(), "get", "pods")
	assertRequestCount(1, "a command for a deleted cluster")
}
