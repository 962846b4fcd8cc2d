package reconcile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterstate"
	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// fixture is a kubeconfig with a saved entry for the cluster prod.
type fixture struct {
	t    *testing.T
	api  *fakeapi.Server
	prod fakeapi.Cluster
	path string
	env  map[string]string
}

func newFixture(t *testing.T, flagArgs ...string) *fixture {
	api := fakeapi.New()
	t.Cleanup(api.Close)
	f := &fixture{t: t, api: api, path: filepath.Join(t.TempDir(), "config"), env: map[string]string{
		"DIGITALOCEAN_API_URL": api.URL, "DIGITALOCEAN_TOKEN": api.NewAPIToken("ours"),
		"OTHER": api.NewAPIToken("ours"),
	}}
	f.prod = f.addCluster("prod")
	f.save(EntryOptions{FlagArgs: flagArgs})
	return f
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) addCluster(name string) fakeapi.Cluster {
	cluster, err := f.api.AddCluster(fakeapi.Cluster{Team: "ours", Name: name})
	f.requireNoError(err)
	return cluster
}

func (f *fixture) newReconciler() *Reconciler {
	cache := tokencache.Cache{Logf: func(string, ...any) {}}
	return &Reconciler{
		Getenv: func(name string) string { return f.env[name] }, Cache: cache,
		NewProvider: func(credential apitoken.Credential) *token.Provider {
			return token.NewProvider(credential, cache, clusterstate.Store{}, time.Now)
		},
	}
}

func (f *fixture) load() *kubeconfig.Config {
	config, err := kubeconfig.Load(f.t.Context(), []string{f.path})
	f.requireNoError(err)
	return config
}

func newSaveOptions(options EntryOptions) SaveOptions {
	return SaveOptions{EntryOptions: options, Selector: resolve.Selector{Name: "prod"}, Alias: "app"}
}

func (f *fixture) save(options EntryOptions) {
	r := f.newReconciler()
	_, err := r.Apply(f.t.Context(), f.load(), r.PlanSave(newSaveOptions(options)))
	f.requireNoError(err)
}

func deleteProd(f *fixture) { f.api.DeleteCluster(f.prod.ID) }

func renameProd(f *fixture) {
	f.api.UpdateCluster(f.prod.ID, func(c *fakeapi.Cluster) { c.Name = "prod-old" })
}

func addNewProd(f *fixture) { f.addCluster("prod") }

func useOtherTeam(f *fixture) { f.env["DIGITALOCEAN_TOKEN"] = f.api.NewAPIToken("theirs") }

func useUnscopedToken(f *fixture) {
	f.env["DIGITALOCEAN_TOKEN"] = f.api.NewAPIToken("ours", fakeapi.ScopeAccount)
}

// summarize describes each update by its action and its cluster's name, and each error by its exit kind.
func summarize(plan Plan, err error) string {
	var parts []string
	for _, update := range plan.Updates {
		action := map[Action]string{ActionRewrite: "rewrite", ActionSave: "save", ActionRemove: "remove"}[update.Action]
		parts = append(parts, strings.TrimSpace(action+" "+update.Cluster.Name))
	}
	for _, err := range append(plan.Errors, err) {
		if err != nil {
			parts = append(parts, formatKind(clierror.From(err).Kind))
		}
	}
	return strings.Join(parts, ", ")
}

func formatKind(kind clierror.Kind) string { return fmt.Sprint("error ", kind) }

func TestPlanners(t *testing.T) {
	sync := func(r *Reconciler) Planner { return r.PlanSync(apitoken.Source{}, BatchOptions{Prune: true}) }
	save := func(r *Reconciler) Planner { return r.PlanSave(newSaveOptions(EntryOptions{})) }
	convert := func(r *Reconciler) Planner { return r.PlanConvert(EntryOptions{}, BatchOptions{Prune: true}) }
	remove := func(*Reconciler) Planner { return PlanRemove([]string{"app", "app"}) }
	repair := func(to string, force bool) func(*Reconciler) Planner {
		return func(r *Reconciler) Planner {
			return r.PlanRepair(RepairOptions{ContextName: "app", To: resolve.Selector{Name: to}, Force: force})
		}
	}
	type events = []func(*fixture)
	replacement, swap := events{deleteProd, addNewProd}, events{renameProd, addNewProd}
	unverifiable := events{deleteProd, addNewProd, useUnscopedToken}
	mismatch, notFound := formatKind(clierror.ServerMismatch), formatKind(clierror.ClusterNotFound)

	for _, test := range []struct {
		name, follow string
		events       events
		newPlanner   func(*Reconciler) Planner
		expected     string
	}{
		{"sync, unchanged", "replacement", nil, sync, ""},
		{"sync, renamed", "replacement", events{renameProd}, sync, ""},
		{"sync, renamed", "name", events{renameProd}, sync, notFound},
		{"sync, replaced", "replacement", replacement, sync, "rewrite prod"},
		{"sync, swapped", "replacement", swap, sync, mismatch},
		{"sync, swapped", "name", swap, sync, "rewrite prod"},
		{"sync, deleted", "replacement", events{deleteProd}, sync, "remove"},
		{"sync, another team", "name", events{useOtherTeam}, sync, notFound},
		{"sync, unverifiable team", "name", unverifiable, sync, mismatch},
		{"save, replaced", "replacement", replacement, save, "save prod"},
		{"save, swapped", "replacement", swap, save, formatKind(clierror.Other)},
		{"save, swapped", "name", swap, save, "save prod"},
		{"repair, renamed", "replacement", events{renameProd}, repair("", false), "rewrite prod-old"},
		{"repair, swapped", "replacement", swap, repair("", false), mismatch},
		{"repair --to, swapped", "replacement", swap, repair("prod", false), "rewrite prod"},
		{"repair --to, unverifiable team", "replacement", unverifiable, repair("prod", false), mismatch},
		{"repair --to --force, unverifiable team", "replacement", unverifiable, repair("prod", true), "rewrite prod"},
		{"repair --to --force, another team", "replacement", events{useOtherTeam}, repair("prod", true), notFound},
		{"convert, no entry of doctl's", "replacement", events{deleteProd}, convert, ""},
		{"remove", "replacement", nil, remove, "remove"},
	} {
		f := newFixture(t, "--follow="+test.follow)
		for _, event := range test.events {
			event(f)
		}
		config := f.load()
		actual := summarize(test.newPlanner(f.newReconciler())(t.Context(), config))
		if actual != test.expected || len(config.Changes) > 0 {
			t.Errorf("%s, --follow=%s: planned %q, expected %q", test.name, test.follow, actual, test.expected)
		}
	}
}

func TestApply_PlansFromTheFileUnderTheLock(t *testing.T) {
	overlappingSave := func(f *fixture) {
		f.save(EntryOptions{Source: apitoken.Source{Variables: "OTHER"}, FlagArgs: []string{"--ttl=8h"}})
	}
	for name, loadOutdated := range map[string]func(*fixture) *kubeconfig.Config{
		"read before another save": func(f *fixture) *kubeconfig.Config {
			defer overlappingSave(f)
			return f.load()
		},
		"read while kubectl had emptied the file": func(f *fixture) *kubeconfig.Config {
			defer overlappingSave(f)
			f.requireNoError(os.Truncate(f.path, 0))
			return f.load()
		},
	} {
		f := newFixture(t)
		config, r := loadOutdated(f), f.newReconciler()
		planner := r.PlanSave(newSaveOptions(EntryOptions{FlagArgs: []string{"--follow=name"}}))
		f.api.TakeCounts()
		_, err := r.Apply(t.Context(), config, func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
			plan, err := planner(ctx, config)
			_, lockErr := os.Stat(f.path + ".lock")
			if requestCount := f.api.TakeCounts().Requests; lockErr == nil && requestCount > 0 {
				t.Errorf("%s: %d requests under the lock", name, requestCount)
			}
			return plan, err
		})
		f.requireNoError(err)
		args := strings.Join(f.load().Users.Get("app").Fields.Exec.Args, " ")
		if !strings.HasPrefix(args, "token prod --token-env=OTHER --ttl=8h --follow=name ") {
			t.Errorf("%s: the args are %s", name, args)
		}
	}
}
