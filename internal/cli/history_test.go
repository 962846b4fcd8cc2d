package cli_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"

	"doks-auth/internal/cli"
	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/process"
)

var (
	teams        = rapid.SampledFrom([]string{"alpha", "beta"})
	clusterNames = rapid.SampledFrom([]string{"prod", "prod", "prod", "dev"})
	regions      = rapid.SampledFrom([]string{"nyc1", "nyc1", "sfo3"})
	tags         = rapid.SampledFrom([][]string{{"k8s"}, {"k8s", "live"}})
)

// history is one user's kubeconfig, and all that happens around it in two teams.
type history struct {
	api   *fakeapi.Server
	home  string
	env   map[string]string
	clock time.Duration
	// teamOf knows each API token, and byServer each cluster that there has been.
	teamOf   map[string]string
	byServer map[string]fakeapi.Cluster
	// clusterOfContext is the cluster of each context, and hints are those of every command so far.
	clusterOfContext map[string]fakeapi.Cluster
	hints            []string
	moves            map[string]int

	mu sync.Mutex
	// seen holds the pairs of clusters that were in one list since the machine was wiped, and listed the last list.
	seen   map[[2]string]bool
	listed map[string][]fakeapi.Cluster
	// recorded holds, for each context, the clusters that were listed when it was given its own.
	recorded map[string][]fakeapi.Cluster
}

// No context ever reaches another team, or a cluster that was seen beside its own, unless the user named that cluster.
func TestHistory_NeverReachesTheWrongCluster(t *testing.T) {
	moves := map[string]int{}
	rapid.Check(t, func(rt *rapid.T) {
		h := &history{
			api: fakeapi.New(), home: t.TempDir(), moves: moves, teamOf: map[string]string{},
			byServer:         map[string]fakeapi.Cluster{},
			clusterOfContext: map[string]fakeapi.Cluster{}, seen: map[[2]string]bool{},
			listed: map[string][]fakeapi.Cluster{}, recorded: map[string][]fakeapi.Cluster{},
		}
		defer h.api.Close()
		front := httptest.NewServer(h.recordClusterLists(h.api.Handler()))
		defer front.Close()
		h.env = map[string]string{
			"DIGITALOCEAN_API_URL": front.URL, "KUBECONFIG": filepath.Join(h.home, "config"),
			"DIGITALOCEAN_CONFIG": filepath.Join(h.home, "none"),
		}
		for range 2 {
			h.rotateAPIToken(rt)
			h.createCluster(rt)
			h.createCluster(rt)
			h.saveEntry(rt)
		}
		rt.Repeat(map[string]func(*rapid.T){
			"create": h.createCluster, "duplicate": h.duplicateCluster, "delete": h.deleteCluster,
			"replace": h.replaceCluster, "rename": h.renameCluster, "retag": h.retagCluster, "rotate": h.rotateAPIToken,
			"clear": h.clearLocalFiles, "save": h.saveEntry, "authenticate": h.authenticate,
			"authenticate again": h.authenticate, "maintain": h.runMaintenance, "paste": h.runHint,
			"sync and paste": func(t *rapid.T) { h.runCommand(t, nil, "kubeconfig", "sync"); h.runHint(t) },
		})
	})
	t.Log(moves)
	if moves["by itself"] == 0 || moves["by a hint"] == 0 || moves["not, and authenticated"] == 0 {
		t.Errorf("the histories show too little: contexts moved %v", moves)
	}
}

func (h *history) recordClusterLists(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/clusters") {
			h.mu.Lock()
			team := h.teamOf[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
			h.listed[team] = h.api.ListClusters(team)
			for _, a := range h.listed[team] {
				for _, b := range h.listed[team] {
					h.seen[[2]string{a.ID, b.ID}] = true
				}
			}
			h.mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
}

func drawElement[T any](t *rapid.T, from []T) T {
	if len(from) == 0 {
		t.Skip()
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "which")]
}

// drawCluster favours those that a context uses.
func (h *history) drawCluster(t *rapid.T) fakeapi.Cluster {
	all := append(h.api.ListClusters("alpha"), h.api.ListClusters("beta")...)
	for _, c := range all {
		if slices.ContainsFunc(slices.Collect(maps.Values(h.clusterOfContext)), func(own fakeapi.Cluster) bool {
			return own.ID == c.ID
		}) {
			all = append(all, c, c)
		}
	}
	return drawElement(t, all)
}

func (h *history) addCluster(t *rapid.T, c fakeapi.Cluster) {
	c, err := h.api.AddCluster(c)
	if err != nil {
		t.Fatal(err)
	}
	h.byServer[c.Endpoint] = c
	t.Logf("%s has %s in %s, tagged %s: %s", c.Team, c.Name, c.Region, c.Tags, c.ID)
}

func (h *history) createCluster(t *rapid.T) {
	h.addCluster(t, fakeapi.Cluster{
		Team: teams.Draw(t, "team"), Name: clusterNames.Draw(t, "name"), Region: regions.Draw(t, "region"),
		Tags: tags.Draw(t, "tags"),
	})
}

func (h *history) deleteCluster(t *rapid.T) { h.api.DeleteCluster(h.drawCluster(t).ID) }
func (h *history) replaceCluster(t *rapid.T) {
	h.addCluster(t, h.api.DeleteCluster(h.drawCluster(t).ID))
}

// duplicateCluster adds a cluster like another, in either team.
func (h *history) duplicateCluster(t *rapid.T) {
	c := h.drawCluster(t)
	c.Team = teams.Draw(t, "team")
	h.addCluster(t, c)
}

func (h *history) renameCluster(t *rapid.T) {
	name := clusterNames.Draw(t, "name")
	h.api.UpdateCluster(h.drawCluster(t).ID, func(c *fakeapi.Cluster) { c.Name = name })
}

func (h *history) retagCluster(t *rapid.T) {
	list := tags.Draw(t, "tags")
	h.api.UpdateCluster(h.drawCluster(t).ID, func(c *fakeapi.Cluster) { c.Tags = list })
}

func (h *history) useToken(team string, denied ...string) {
	token := h.api.NewAPIToken(team, denied...)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.teamOf[token], h.env["DIGITALOCEAN_TOKEN"] = team, token
}

// rotateAPIToken puts a new API token of either team in the shell.
func (h *history) rotateAPIToken(t *rapid.T) {
	h.useToken(teams.Draw(t, "team"),
		rapid.SampledFrom([][]string{nil, nil, {fakeapi.ScopeAccount}}).Draw(t, "denied")...)
}

func (h *history) getShellTeam() string { return h.teamOf[h.env["DIGITALOCEAN_TOKEN"]] }

// clearLocalFiles clears the cache, or stands for a teammate who gets only the file.
func (h *history) clearLocalFiles(t *rapid.T) {
	h.runCommand(t, nil, "cache", "clear")
	if rapid.Bool().Draw(t, "state too") {
		os.RemoveAll(filepath.Join(h.home, "state"))
		clear(h.seen)
	}
}

func (h *history) saveEntry(t *rapid.T) {
	c := h.drawCluster(t)
	if h.getShellTeam() != c.Team {
		h.useToken(c.Team)
	}
	args := []string{"kubeconfig", "save", rapid.SampledFrom([]string{c.Name, c.Name, "tag:live"}).Draw(t, "selector")}
	for _, flag := range []string{"--alias=work", "--region=" + c.Region, "--portable"} {
		if rapid.Bool().Draw(t, flag) {
			args = append(args, flag)
		}
	}
	h.runCommand(t, nil, args...)
}

func (h *history) runMaintenance(t *rapid.T) {
	context := drawElement(t, slices.Sorted(maps.Keys(h.clusterOfContext)))
	h.runCommand(t, nil, drawElement(t, [][]string{
		{"list"}, {"kubeconfig", "sync"}, {"kubeconfig", "sync", "--prune"}, {"kubeconfig", "repair", context},
		{"kubeconfig", "save", "--all"},
	})...)
}

// runHint runs a hint, however old. Only where it says that it cannot tell the team does the user have to.
func (h *history) runHint(t *rapid.T) {
	hint := drawElement(t, h.hints[max(len(h.hints)-4, 0):])
	_, command, _ := strings.Cut(hint, "run: doks-auth ")
	args := strings.Fields(command)
	if args[1] == "repair" && strings.Contains(hint, "only if it is the same team's") &&
		h.clusterOfContext[args[2]].Team != h.getShellTeam() {
		t.Skip()
	}
	h.runCommand(t, nil, args...)
}

func (h *history) authenticate(t *rapid.T) {
	name, config := drawElement(t, slices.Sorted(maps.Keys(h.clusterOfContext))), h.loadKubeconfig(t)
	passed := rapid.SampledFrom([]time.Duration{0, 31 * time.Second, 6 * time.Minute}).Draw(t, "passed")
	h.clock += passed
	h.api.Configure(func(settings *fakeapi.Settings) { settings.Skew += passed })
	context, expected := config.Contexts[name], h.clusterOfContext[name]
	cluster, env := config.Clusters[context.Cluster], map[string]string{}
	if rapid.Bool().Draw(t, "cluster info") {
		env["KUBERNETES_EXEC_INFO"] = testenv.FormatExecInfo(cluster.Server, cluster.CertificateAuthorityData)
	}
	args := config.AuthInfos[context.AuthInfo].Exec.Args
	mustSucceed := h.isEntryValid(args, expected)
	stdout := h.runCommand(t, env, args...)
	if stdout == "" && !mustSucceed {
		return
	}
	credential, err := testenv.ParseCredential(stdout)
	if grant, _ := h.api.GetGrant(credential.Token); err != nil || grant.ClusterID != expected.ID {
		t.Fatalf("context %s got a token for %q: %v", name, grant.ClusterID, err)
	}
	h.moves["not, and authenticated"]++
}

// isEntryValid reports whether the entry's cluster is in the shell's team, and still has the entry's name or tag.
func (h *history) isEntryValid(args []string, cluster fakeapi.Cluster) bool {
	tag, isTag := strings.CutPrefix(args[1], "tag:")
	return slices.ContainsFunc(h.api.ListClusters(h.getShellTeam()), func(c fakeapi.Cluster) bool {
		return c.ID == cluster.ID && (c.Name == args[1] || isTag && slices.Contains(c.Tags, tag))
	})
}

func (h *history) loadKubeconfig(t *rapid.T) *api.Config {
	config, err := (&clientcmd.ClientConfigLoadingRules{Precedence: []string{h.env["KUBECONFIG"]}}).Load()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// runCommand runs a command, and the background revalidation that it starts, and then judges where each context leads.
func (h *history) runCommand(t *rapid.T, env map[string]string, args ...string) string {
	var stdout, stderr strings.Builder
	var background []string
	clock := h.clock // a request that a failed command leaves behind may still ask
	current := cli.Process{
		Args: args, Stdout: &stdout, Stderr: &stderr, CacheDirectory: filepath.Join(h.home, "cache"),
		StateDirectory: filepath.Join(h.home, "state"),
		Getenv:         func(name string) string { return env[name] + h.env[name] },
		Now:            func() time.Time { return time.Now().Add(clock) },
		Inspect:        func(int) (process.Info, error) { return process.Info{Args: []string{"kubectl", "get"}}, nil },
		StartDetached:  func(args ...string) (int, error) { background = args; return 0, nil },
	}
	cli.Run(current)
	current.Args, current.Stdout = background, io.Discard
	if background != nil {
		cli.Run(current)
	}
	output := stderr.String()
	if args[0] != "token" {
		output += stdout.String()
	}
	t.Logf("as %s: %s\n%s", h.getShellTeam(), args, output)
	for line := range strings.Lines(output) {
		if strings.Contains(line, "run: doks-auth ") {
			h.hints = append(h.hints, line)
		}
	}
	h.assertContextTargets(t, args)
	return stdout.String()
}

func (h *history) assertContextTargets(t *rapid.T, args []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	config, before := h.loadKubeconfig(t), h.clusterOfContext
	h.clusterOfContext = map[string]fakeapi.Cluster{}
	for name, context := range config.Contexts {
		was, now := before[name], h.byServer[config.Clusters[context.Cluster].Server]
		h.clusterOfContext[name] = now
		if was.ID == now.ID {
			continue
		}
		isNow, isWas := func(c fakeapi.Cluster) bool {
			return c.ID == now.ID
		}, func(c fakeapi.Cluster) bool { return c.ID == was.ID }
		move := fmt.Sprintf("context %s moved from %s to %s", name, was.ID, now.ID)
		switch {
		case was.ID == "":
		case was.Team != now.Team:
			t.Fatalf("%s, of another team", move)
		case slices.Contains(args, name) && slices.Contains(args, "--to="+now.ID):
			h.moves["by a hint"]++
		case slices.ContainsFunc(h.api.ListClusters(was.Team), isWas):
			t.Fatalf("%s, though its own is alive", move)
		case h.seen[[2]string{was.ID, now.ID}] || slices.ContainsFunc(h.recorded[name], isNow):
			t.Fatalf("%s, which was seen beside its own", move)
		default:
			h.moves["by itself"]++
		}
		h.recorded[name] = h.listed[now.Team]
	}
}
