package integration_test

import (
	"bytes"
	"encoding/json/jsontext"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

var (
	stressCalls = flag.Int("stress.calls", 1000, "how many processes TestStress runs")
	stressSeed  = flag.Uint64("stress.seed", 1, "the seed of TestStress's choices")
)

const (
	stressWorkers = 12
	callsPerFault = 25
	stressTimeout = time.Second
	// A process that starts late or finishes its write on a busy machine is not past its deadline.
	deadlineSlack = 2 * time.Second
	// A token is needed for each new cluster, and for each live one after a revocation. Kills, and locks
	// passed by at their deadline, may cost as many again.
	maxIssuesPerNeed = 2
)

// target is a cluster's name in a team, and its kubeconfig context. Both teams use the same names.
type target struct{ team, name string }

func (t target) getContextName() string  { return t.team + "-" + t.name }
func (t target) getVariableName() string { return "TOKEN_" + t.team }

var targets = []target{{"ours", "a"}, {"ours", "b"}, {"theirs", "a"}, {"theirs", "b"}}

type stress struct {
	testenv.User

	mu      sync.Mutex
	history map[target][]fakeapi.Cluster // the last has the name now
	needs   int
	aliases []string // saved with success
	exits   map[int]int
	slowest time.Duration
	// background holds when each background process was first seen.
	background   map[int]time.Time
	seen, killed int
	// writeCount is the number of served calls that had to revalidate.
	writeCount int
}

func TestStress(t *testing.T) {
	s := &stress{
		User: testenv.NewUser(t), history: map[target][]fakeapi.Cluster{}, exits: map[int]int{},
		background: map[int]time.Time{},
	}
	s.WriteFile(".kube/config", "users:\n- name: foreign # keep me\n  user: {token: foreign}\n")
	for _, team := range []string{"ours", "theirs"} {
		s.Env["TOKEN_"+team] = s.API.NewAPIToken(team)
	}
	for _, target := range targets {
		s.createCluster(target)
		s.RequireSuccess("doks-auth", formatSaveArgs(target, target.getContextName())...)
	}

	s.API.Configure(func(settings *fakeapi.Settings) { settings.Latency = 20 * time.Millisecond })

	var next atomic.Int64
	var workers sync.WaitGroup
	for range stressWorkers {
		workers.Go(func() {
			for call := next.Add(1); call <= int64(*stressCalls) && !t.Failed(); call = next.Add(1) {
				random := rand.New(rand.NewPCG(*stressSeed, uint64(call)))
				if call%callsPerFault == 0 {
					s.injectRandomFault(random)
				}
				s.runRandomCall(random, call)
				s.watchBackground(random)
			}
		})
	}
	workers.Wait()
	s.WaitForBackground()

	issuedCount := s.API.TakeCounts().IssuedTokens
	t.Logf("%d calls, by exit code (-1 is killed): %v; %d issued tokens for %d needs; slowest %s",
		*stressCalls, s.exits, issuedCount, s.needs, s.slowest)
	t.Logf("%d background processes were seen, and %d killed", s.seen, s.killed)
	t.Logf("%d writes were served", s.writeCount)
	if s.seen == 0 || s.writeCount == 0 {
		t.Error("no background process or no write was in the mix")
	}
	if issuedCount > maxIssuesPerNeed*s.needs {
		t.Errorf("%d issued tokens for %d needs", issuedCount, s.needs)
	}
	if s.exits[0] < *stressCalls/2 {
		t.Error("too few calls succeeded to show anything")
	}
	s.assertFilesIntact()
	s.API.ClearFaults()
	for _, target := range targets {
		s.RequireSuccess("doks-auth", formatSaveArgs(target, target.getContextName())...)
	}
}

func formatSaveArgs(t target, alias string) []string {
	return []string{"kubeconfig", "save", t.name, "--force", "--alias=" + alias, "--token-env=" + t.getVariableName()}
}

func (s *stress) createCluster(t target) {
	cluster, err := s.API.AddCluster(fakeapi.Cluster{Team: t.team, Name: t.name})
	if err != nil {
		s.T.Error(err)
	}
	s.history[t] = append(s.history[t], cluster)
	s.needs++
}

func (s *stress) injectRandomFault(random *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := targets[random.IntN(len(targets))]
	current := s.history[t][len(s.history[t])-1]
	times := 1 + random.IntN(5)
	s.AgeRevalidations(31 * time.Second)
	switch random.IntN(8) {
	case 0, 1:
		s.API.DeleteCluster(current.ID)
		s.createCluster(t)
	case 2:
		s.API.UpdateCluster(current.ID, func(c *fakeapi.Cluster) { c.Name = "retired-" + c.ID })
		s.createCluster(t)
	case 3:
		s.API.RevokeIssuedTokens()
		s.needs += len(targets)
	case 4:
		s.API.InjectFault(fakeapi.Fault{
			Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}, Times: times,
		})
	case 5:
		s.API.InjectFault(fakeapi.Fault{Status: http.StatusBadGateway, Times: times})
	case 6:
		s.API.InjectFault(fakeapi.Fault{Hang: true, Times: 1})
	case 7:
		s.API.InjectFault(fakeapi.Fault{Cut: true, Times: times})
	}
}

// watchBackground kills some background processes, and checks that the others end in time.
func (s *stress) watchBackground(random *rand.Rand) {
	now, runs := time.Now(), s.ListBackgroundProcesses()
	s.mu.Lock()
	defer s.mu.Unlock()
	// Process IDs come round again.
	maps.DeleteFunc(s.background, func(pid int, first time.Time) bool {
		return first.Before(now) && !slices.Contains(runs, pid)
	})
	for _, pid := range runs {
		first, seen := s.background[pid]
		switch {
		case !seen:
			s.seen++
			s.background[pid] = now
			if random.IntN(4) == 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
				s.killed++
			}
		case now.Sub(first) > stressTimeout+deadlineSlack:
			s.T.Errorf("a background process has outlived --timeout by %s", now.Sub(first)-stressTimeout)
		}
	}
}

func (s *stress) runRandomCall(random *rand.Rand, number int64) {
	t := targets[random.IntN(len(targets))]
	s.mu.Lock()
	currentIndex := len(s.history[t]) - 1
	recent := s.history[t][max(0, currentIndex-random.IntN(8)/7)]
	s.mu.Unlock()

	user, server, alias := s.User, "", ""
	args := []string{"token", t.name, "--token-env=" + t.getVariableName()}
	switch roll := random.IntN(100); {
	case roll < 45:
		config, err := clientcmd.LoadFromFile(filepath.Join(s.Dir, ".kube", "config"))
		if err != nil || config.AuthInfos[t.getContextName()] == nil || config.AuthInfos["foreign"] == nil {
			s.T.Errorf("the kubeconfig is torn or has lost an entry: %v", err)
			return
		}
		cluster := config.Clusters[t.getContextName()]
		args, server = config.AuthInfos[t.getContextName()].Exec.Args, cluster.Server
		if roll < 35 { // the others send no cluster info
			user = user.WithEnv("KUBERNETES_EXEC_INFO",
				testenv.FormatExecInfo(server, cluster.CertificateAuthorityData))
		}
	case roll < 70:
		args, server = append(args, "--server", recent.Endpoint, "--verify"), recent.Endpoint
	case roll < 88:
	case roll < 92:
		args[0] = "endpoint"
	case roll < 95:
		args = []string{"kubeconfig", "sync"}
	case roll < 99:
		args = formatSaveArgs(t, t.getContextName())
	default:
		alias = fmt.Sprint("alias-", number)
		args = formatSaveArgs(t, alias)
	}
	args = append(args, fmt.Sprint("--timeout=", stressTimeout))
	cmd, mustRevalidate := user.Command("doks-auth", args...), false
	switch roll := random.IntN(4); {
	case args[0] != "token":
	case roll == 0:
		cmd, mustRevalidate = user.Command("doks-auth", append(args, "--recheck=0s")...), true
	case roll == 1:
		cmd, mustRevalidate = user.CommandAsWriter(append(args, "--verbose")...), true
	case roll == 2:
		cmd = user.CommandAsReader(args...)
	}

	result, elapsed := s.runOrKill(cmd, random)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exits[result.ExitCode]++
	s.slowest = max(s.slowest, elapsed)
	if result.ExitCode == 0 && alias != "" {
		s.aliases = append(s.aliases, alias)
	}
	if problem := s.findViolation(t, args[0] == "token", server, result, elapsed); problem != "" {
		s.T.Errorf("call %d, %q: %s\n%s", number, args, problem, result.Stderr)
	}
	// A write is served in an outage. An entry is served while, half way through a change, no cluster has its name.
	isExempt := strings.Contains(result.Stderr, "serving the cached token, as ") ||
		strings.Contains(strings.Join(args, " "), "--saved-id") && currentIndex != len(s.history[t])-1
	if credential, err := testenv.ParseCredential(result.Stdout); err == nil && mustRevalidate && !isExempt {
		s.writeCount++
		grant, _ := s.API.GetGrant(credential.Token)
		if !slices.ContainsFunc(s.history[t][currentIndex:], func(c fakeapi.Cluster) bool {
			return c.ID == grant.ClusterID
		}) {
			s.T.Errorf("call %d, %q: a write was served for a name that was lost before it started", number, cmd.Args)
		}
	}
}

func (s *stress) runOrKill(cmd *exec.Cmd, random *rand.Rand) (testenv.Result, time.Duration) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return testenv.Result{Stderr: err.Error(), ExitCode: 2}, 0
	}
	start := time.Now()
	if random.IntN(12) == 0 {
		defer time.AfterFunc(time.Duration(random.Int64N(int64(20*time.Millisecond))), func() {
			_ = cmd.Process.Kill()
		}).Stop()
	}
	_ = cmd.Wait()
	return testenv.Result{
		Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode(),
	}, time.Since(start)
}

// findViolation returns what is wrong with a call's result, or "".
func (s *stress) findViolation(
	t target, wantsToken bool, server string, result testenv.Result, elapsed time.Duration,
) string {
	switch {
	case elapsed > stressTimeout+deadlineSlack:
		return fmt.Sprint("it elapsed ", elapsed)
	case strings.Contains(result.Stderr, "_v1_") || strings.Contains(result.Stderr, "[redacted]") || !wantsToken &&
		strings.Contains(result.Stdout, "_v1_"):
		return "a secret was printed"
	case slices.Contains([]int{2, 3, 4}, result.ExitCode):
		return fmt.Sprint("nothing here should cause exit ", result.ExitCode)
	case !wantsToken || result.Stdout == "" && result.ExitCode != 0:
		return ""
	case result.ExitCode > 0:
		return "a failure printed a result"
	}
	credential, err := testenv.ParseCredential(result.Stdout)
	if err != nil {
		return err.Error()
	}
	grant, _ := s.API.GetGrant(credential.Token)
	i := slices.IndexFunc(s.history[t], func(c fakeapi.Cluster) bool { return c.ID == grant.ClusterID })
	switch {
	case grant.APIToken != s.Env[t.getVariableName()]:
		return "the token is another account's"
	case i < 0:
		return "the token is for a cluster that never had the name"
	case server != "" && s.history[t][i].Endpoint != server:
		return "the token is for another server"
	}
	return ""
}

func (s *stress) assertFilesIntact() {
	config := loadKubeconfig(s.User)
	for _, alias := range s.aliases {
		if config.Contexts[alias] == nil || config.Clusters[alias] == nil || config.AuthInfos[alias] == nil {
			s.T.Errorf("the saved entry %s was lost", alias)
		}
	}
	if !strings.Contains(s.ReadFile(".kube/config"), "- name: foreign # keep me\n") {
		s.T.Error("the foreign entry changed")
	}
	s.RequireNoError(fs.WalkDir(os.DirFS(s.Dir), ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() || strings.HasSuffix(path, ".lock") {
			return err
		}
		content := s.ReadFile(path)
		isCached := strings.HasPrefix(path, ".cache/doks-auth/") && strings.Contains(path, ".json")
		if strings.Contains(content, "dop_v1_") || !isCached && strings.Contains(content, "doo_v1_") {
			s.T.Errorf("%s holds a secret", path)
		}
		if strings.HasSuffix(path, ".json") && !jsontext.Value(content).IsValid() {
			s.T.Errorf("%s is torn", path)
		}
		return nil
	}))
}
