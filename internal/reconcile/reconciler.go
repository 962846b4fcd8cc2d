// Package reconcile plans the kubeconfig updates of save, sync, convert, repair and remove, and applies them.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/doapi"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// Reconciler runs one command. It makes each lookup once, however many entries need it and however often it plans.
type Reconciler struct {
	Getenv      func(string) string
	NewProvider func(apitoken.Credential) *token.Provider
	Cache       tokencache.Cache

	credentials   memo[apitoken.Credential]
	sessions      memo[Session]
	teams         memo[doapi.Team]
	readyClusters memo[doapi.Cluster]
	clusterCAs    memo[string]
	// prefetchTeams requests each team beside its cluster list, for a command that is sure to record it.
	prefetchTeams bool
	// isOffline is set under the kubeconfig's lock. A new lookup then sets needsNetwork and fails.
	isOffline, needsNetwork bool
}

// Plan is what a command will do to a kubeconfig, and what it has to report.
type Plan struct {
	Updates []Update
	// Skipped lists what was left unchanged on purpose. Errors are the entries that need the user.
	Skipped []string
	Errors  []error
	// Warnings list what a new entry cannot do.
	Warnings     []string
	CheckedCount int
}

// Outcome is what a command did.
type Outcome struct {
	Plan    Plan
	Changes []kubeconfig.Change
}

// Planner computes a Plan from a kubeconfig without changing it.
type Planner func(ctx context.Context, config *kubeconfig.Config) (Plan, error)

var errNeedsNetwork = errors.New("the kubeconfig changed, and the new plan needs the API")

// Apply is the one path by which an entry is written. It plans once before the lock, which does the network work.
// If the file has changed by the time it is locked, it plans again from the file as read under the lock.
func (r *Reconciler) Apply(ctx context.Context, config *kubeconfig.Config, planner Planner) (Outcome, error) {
	for {
		firstConfig := config
		firstPlan, firstErr := planner(ctx, firstConfig)
		var plan Plan
		isLocked := false
		changes, err := firstConfig.Edit(ctx, func(current *kubeconfig.Config) (err error) {
			config, plan, err, isLocked = current, firstPlan, firstErr, true
			if current != firstConfig {
				plan, err = r.planOffline(ctx, current, planner)
			}
			if err == nil {
				applyUpdates(current, plan.Updates)
			}
			return err
		})
		if errors.Is(err, errNeedsNetwork) {
			continue
		}
		if !isLocked && firstErr != nil {
			return Outcome{}, firstErr
		}
		if err == nil {
			r.removeUnusedTokens(config, plan.Updates)
		}
		return Outcome{Plan: plan, Changes: changes}, err
	}
}

// Preview returns what Apply would do. It changes config only in memory.
func (r *Reconciler) Preview(ctx context.Context, config *kubeconfig.Config, planner Planner) (Outcome, error) {
	plan, err := planner(ctx, config)
	if err != nil {
		return Outcome{}, err
	}
	applyUpdates(config, plan.Updates)
	return Outcome{Plan: plan, Changes: config.Changes}, nil
}

func (r *Reconciler) planOffline(ctx context.Context, config *kubeconfig.Config, planner Planner) (Plan, error) {
	r.isOffline, r.needsNetwork = true, false
	defer func() { r.isOffline = false }()
	plan, err := planner(ctx, config)
	if r.needsNetwork {
		return Plan{}, errNeedsNetwork
	}
	return plan, err
}

// removeUnusedTokens removes the cached tokens of each cluster whose last entry was removed.
func (r *Reconciler) removeUnusedTokens(config *kubeconfig.Config, updates []Update) {
	var removed []StoredEntry
	for _, update := range updates {
		if update.Action == ActionRemove {
			removed = append(removed, update.Target)
		}
	}
	if len(removed) == 0 {
		return
	}
	isUsedBy := func(entries []StoredEntry, cluster doapi.Cluster) bool {
		return slices.ContainsFunc(entries, func(stored StoredEntry) bool { return stored.refersTo(cluster) })
	}
	remaining := ListEntries(config)
	_, err := r.Cache.RemoveTokens(func(cluster doapi.Cluster) bool {
		return isUsedBy(removed, cluster) && !isUsedBy(remaining, cluster)
	}, false)
	if err != nil {
		r.Cache.Logf("cannot remove the cached tokens: %v", err)
	}
}

func (p *Plan) addSkipped(stored StoredEntry, reason string) {
	p.Skipped = append(p.Skipped, stored.Label()+": "+reason)
}

func (p *Plan) addError(stored StoredEntry, err error) {
	p.Errors = append(p.Errors, fmt.Errorf("%s: %w", stored.Label(), err))
}

func (p *Plan) addWarning(warning string) {
	if !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// addUpdate adds the update, or else the error that building it returned.
func (p *Plan) addUpdate(update Update, err error) {
	if err != nil {
		p.addError(update.Target, err)
		return
	}
	p.Updates = append(p.Updates, update)
}
