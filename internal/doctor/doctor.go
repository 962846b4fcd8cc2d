// Package doctor runs diagnostics, from the API token to the API server.
package doctor

import (
	"context"
	"fmt"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/apitoken"
	"doks-auth/internal/doapi"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/reconcile"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Status is the outcome of a check.
type Status string

// A check is skipped if it depends on one that failed, or needs a cluster name.
const (
	StatusOK      Status = "ok"
	StatusNote    Status = "note"
	StatusFailed  Status = "FAIL"
	StatusSkipped Status = "skip"
)

// CheckResult is what one check found. Nothing in it is secret.
type CheckResult struct {
	Name   string
	Status Status
	Detail string
	// Err is set if Status is StatusFailed.
	Err error
}

// Runner runs the checks for one context or cluster.
type Runner struct {
	// Context is examined if it uses doks-auth or doctl. Otherwise Selector is, unless it is zero.
	Context  string
	Selector resolve.Selector
	Source   apitoken.Source
	// Config is nil if it cannot be read, and ConfigErr is then the cause.
	Config     *kubeconfig.Config
	ConfigErr  error
	Reconciler *reconcile.Reconciler
	Cache      tokencache.Cache
	Getenv     func(string) string
	Now        func() time.Time
	IsTerminal bool

	// doctlContext is set instead of entries if Context uses doctl.
	doctlContext string
	entries      []reconcile.StoredEntry
	env          []kubeconfig.Variable

	// Each of these is set by one check, for the later ones. Under single sign-on, credentials has no token.
	session     reconcile.Session
	cluster     doapi.Cluster
	credentials apiserver.Credentials
	route       apiserver.Server
}

type check struct {
	name string
	run  func(context.Context) CheckResult
}

func newResult(status Status, format string, args ...any) CheckResult {
	return CheckResult{Status: status, Detail: fmt.Sprintf(format, args...)}
}

func newFailure(err error) CheckResult {
	return CheckResult{Status: StatusFailed, Detail: err.Error(), Err: err}
}

// Run reports each result as soon as it is known.
func (r *Runner) Run(ctx context.Context, report func(CheckResult)) {
	r.findEntries(ctx)
	dependentChecks := []check{
		{"API token", r.checkAPIToken}, {"API", r.checkAPI}, {"name", r.checkName}, {"cluster", r.checkCluster},
		{"new token", r.checkNewToken}, {"API server", r.checkServer}, {"cached token", r.checkCachedTokens},
	}
	var missing string
	for _, c := range dependentChecks {
		result := newResult(StatusSkipped, "needs the %s", missing)
		if missing == "" {
			result = c.run(ctx)
			if result.Status == StatusFailed || result.Status == StatusSkipped {
				missing = c.name
			}
		}
		result.Name = c.name
		report(result)
	}
	for _, c := range []check{
		{"clock", r.checkClock}, {"cache", r.checkCache}, {"kubeconfig", r.checkKubeconfig}, {"lock", r.checkLocks},
		{"environment", r.checkEnvironment}, {"provider", r.checkProvider}, {"last failure", r.checkLastFailure},
	} {
		result := c.run(ctx)
		result.Name = c.name
		report(result)
	}
}
