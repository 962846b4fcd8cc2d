//go:build e2e && linux

// Package bench_test times whole processes side by side, and prints a table for each job. Run it with make bench.
package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"text/tabwriter"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

const apiLatency = 150 * time.Millisecond

// The benchmark runs as "kubectl get", so that doks-auth finds a read-only parent with no process in between.
func TestMain(m *testing.M) {
	if os.Args[0] != "kubectl" {
		err := syscall.Exec("/proc/self/exe", append([]string{"kubectl", "get"}, os.Args[1:]...), os.Environ())
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Args = os.Args[1:]
	os.Exit(testenv.Main(m))
}

// subject is a command to time.
type subject struct {
	name    string
	user    testenv.User
	command []string
	// before runs, untimed, ahead of each run.
	before func()
	exit   int
	// isWrite runs doks-auth under a shell that looks like a kubectl write. The shell's own time counts.
	isWrite bool
}

func (s subject) runOnce() (time.Duration, fakeapi.Counts) {
	if s.before != nil {
		s.before()
	}
	s.user.API.TakeCounts()
	cmd := s.user.Command(s.command[0], s.command[1:]...)
	if s.isWrite {
		cmd = s.user.CommandAsWriter(s.command[1:]...)
	}
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != s.exit {
		s.user.T.Fatalf("%s: %v\n%s", s.name, err, s.user.Run(s.command[0], s.command[1:]...).Stderr)
	}
	s.user.WaitForBackground()
	return elapsed, s.user.API.TakeCounts()
}

func (s subject) measurePeakMB(launcher string) float64 {
	var peaks []int
	for range 3 {
		if s.before != nil {
			s.before()
		}
		kib, err := strconv.Atoi(strings.TrimSpace(s.user.RequireSuccess(launcher, s.command...)))
		s.user.RequireNoError(err)
		peaks = append(peaks, kib)
	}
	return float64(slices.Max(peaks)) * 1024 / 1e6
}

func buildProgram(b *testing.B, name string) string {
	path := filepath.Join(b.TempDir(), name)
	if err := testenv.Build("./"+name, path); err != nil {
		b.Fatal(err)
	}
	return path
}

// compareSubjects runs the subjects in shuffled rounds, so that all meet the same machine, and prints medians.
// The ratio is to the first subject.
func compareSubjects(b *testing.B, rounds int, subjects ...subject) {
	launcher := buildProgram(b, "peak")
	times, counts := make([][]time.Duration, len(subjects)), make([]fakeapi.Counts, len(subjects))
	for round := range rounds + 1 {
		for _, i := range rand.Perm(len(subjects)) {
			var elapsed time.Duration
			elapsed, counts[i] = subjects[i].runOnce()
			if round > 0 {
				times[i] = append(times[i], elapsed)
			}
		}
	}
	table := newTable(b, "ms\tratio\tpeak MB\tAPI requests\tconnections\ttokens issued")
	defer table.Flush()
	for i, s := range subjects {
		slices.Sort(times[i])
		median := times[i][rounds/2].Seconds()
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%.1f\t%d\t%d\t%d\n",
			s.name, median*1000, median/times[0][rounds/2].Seconds(),
			s.measurePeakMB(launcher), counts[i].Requests, counts[i].Connections, counts[i].IssuedTokens)
	}
}

func newTable(b *testing.B, columns string) *tabwriter.Writer {
	b.ReportMetric(0, "ns/op")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\t%s\n", b.Name(), columns)
	return table
}

func hasDoctl() bool {
	_, err := exec.LookPath("doctl")
	return err == nil
}

// withDoctlConfig has its API token in a doctl config. doctl writes about 2,400 lines of defaults there, which is
// scale 1.
func withDoctlConfig(u testenv.User, scale int) testenv.User {
	var config strings.Builder
	token := u.Env["DIGITALOCEAN_TOKEN"]
	fmt.Fprintf(&config, "access-token: %s\nauth-contexts:\n", token)
	for i := range 3 * scale {
		fmt.Fprintf(&config, "  team-%d: %s\n", i, token)
	}
	for section := range 96 * scale {
		fmt.Fprintf(&config, "command-%d:\n", section)
		for verb := range 6 {
			fmt.Fprintf(&config, "  verb-%d:\n    format: \"\"\n    no-header: false\n    tag-names: []\n", verb)
		}
	}
	u.WriteFile(".config/doctl/config.yaml", config.String()+"context: default\n")
	return u.WithEnv("DIGITALOCEAN_TOKEN", "")
}

func formatDoctlCommand(cluster fakeapi.Cluster) []string {
	return []string{
		"doctl", "kubernetes", "cluster", "kubeconfig", "exec-credential", "--version=v1beta1", "--context=default",
		cluster.ID,
	}
}

// newEntrySubject saves a context, and returns its command as kubectl runs it.
func newEntrySubject(name string, u testenv.User, cluster fakeapi.Cluster) subject {
	u.RequireSuccess("doks-auth", "kubeconfig", "save", cluster.Name, "--alias="+cluster.Name)
	config, err := clientcmd.LoadFromFile(filepath.Join(u.Dir, ".kube", "config"))
	u.RequireNoError(err)
	plugin := config.AuthInfos[cluster.Name].Exec
	for _, variable := range plugin.Env {
		u = u.WithEnv(variable.Name, variable.Value)
	}
	return subject{
		name: name, command: append([]string{plugin.Command}, plugin.Args...),
		user: u.WithEnv("KUBERNETES_EXEC_INFO", testenv.FormatExecInfo(cluster.Endpoint, cluster.CA)),
	}
}

func addClusters(u testenv.User, n int) (clusters []fakeapi.Cluster) {
	for i := range n {
		clusters = append(clusters, u.AddCluster(fmt.Sprint("cluster-", i)))
	}
	return clusters
}

func setAPILatency(u testenv.User) {
	u.API.Configure(func(s *fakeapi.Settings) { s.Latency = apiLatency })
}

func removeAll(u testenv.User, name string) {
	u.RequireNoError(os.RemoveAll(filepath.Join(u.Dir, name)))
}
