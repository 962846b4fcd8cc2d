//go:build e2e && linux

package bench_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// deployScript is 20 kubectl commands, of which 8 write, and a Helm upgrade.
const deployScript = `for i in 1 2 3 4; do
	kubectl get namespaces
	kubectl create configmap "step-$i" --from-literal=key=value
	kubectl get configmap "step-$i" -o yaml
	kubectl delete configmap "step-$i" --wait=false
	kubectl get pods
done
helm upgrade --install web "$CHART"`

// BenchmarkScript times deployScript with warm caches. doctl's kubeconfig is saved beforehand, while exec's time
// includes resolving the name.
func BenchmarkScript(b *testing.B) {
	const roundTrip, roundCount = 100 * time.Millisecond, 3
	kubernetes, err := testenv.StartKubernetes()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(kubernetes.Stop)
	u := withDoctlConfig(kubernetes.NewUser(b), 1)
	chart, err := filepath.Abs(filepath.Join(testenv.Root, "docs/examples/chart"))
	u.RequireNoError(err)
	u = u.WithEnv("CHART", chart)
	prod := u.DelayAPIServer(u.AddCluster("prod"), roundTrip)
	// exec probes a cluster that was just created.
	u.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.CreatedAt = c.CreatedAt.Add(-24 * time.Hour) })
	setAPILatency(u)

	script, execPrefix := []string{"sh", "-ec", deployScript}, []string{"doks-auth", "exec", "prod"}
	subjects := []subject{
		{name: "exec", user: u, command: slices.Concat(execPrefix, []string{"--"}, script)},
		{name: "exec --proxy", user: u, command: slices.Concat(execPrefix, []string{"--proxy", "--"}, script)},
	}
	u.RequireSuccess("doks-auth", "exec", "prod", "--", "sh", "-ec", `kubectl get pods; helm install web "$CHART"`)
	if hasDoctl() {
		u.RequireSuccess("doctl", "kubernetes", "cluster", "kubeconfig", "save", "prod")
		u.RequireSuccess("kubectl", "get", "pods")
		subjects = slices.Insert(subjects, 0, subject{name: "doctl", user: u, command: script})
	}

	durations, counts := make([][]time.Duration, len(subjects)), make([]fakeapi.Counts, len(subjects))
	for range roundCount {
		for i, s := range subjects {
			duration, count := s.runOnce()
			durations[i], counts[i] = append(durations[i], duration), count
		}
	}
	table := newTable(b, "s\tspeedup\tAPI calls\ttokens issued")
	defer table.Flush()
	for i, s := range subjects {
		slices.Sort(durations[i])
		median, baseline := durations[i][roundCount/2].Seconds(), durations[0][roundCount/2].Seconds()
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%d\t%d\n",
			s.name, median, baseline/median, counts[i].Requests, counts[i].IssuedTokens)
	}
}
