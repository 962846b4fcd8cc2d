package reconcile

import (
	"context"
	"slices"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

// Recording a fingerprint must not delay authentication.
const fingerprintLockTimeout = 200 * time.Millisecond

// Caller is the kubeconfig entry whose args run this doks-auth token, if there is one.
type Caller struct {
	Reconciler *Reconciler
	Provider   *token.Provider
	Request    token.Request
	Saved      entry.Saved
	Source     apitoken.Source
}

// loadConfigs returns the kubeconfigs that the client may have read, the likeliest first.
func (c Caller) loadConfigs(ctx context.Context) []*kubeconfig.Config {
	var configs []*kubeconfig.Config
	candidates := kubeconfig.FindCandidatePaths(c.Request.Client.Args, c.Reconciler.Getenv, c.Saved.KubeconfigPath)
	for _, paths := range candidates {
		if config, err := kubeconfig.Load(ctx, paths); err == nil {
			config.RequireOwnership = true
			configs = append(configs, config)
		}
	}
	return configs
}

// listEntries returns the entries that have the caller's selector and source, and whose Saved passes the filter.
func (c Caller) listEntries(config *kubeconfig.Config, filter func(entry.Saved) bool) []StoredEntry {
	return slices.DeleteFunc(ListEntries(config, entry.KindManaged, entry.KindManual), func(stored StoredEntry) bool {
		return !filter(stored.Entry.Saved) || stored.Entry.Selector != c.Request.Selector ||
			stored.Entry.Source != c.Source
	})
}

func (c Caller) listOwnEntries(config *kubeconfig.Config) []StoredEntry {
	return c.listEntries(config, func(saved entry.Saved) bool { return saved == c.Saved })
}

// findOwnEntry returns the caller's entry for hints, with its location if that can be found.
func (c Caller) findOwnEntry(configs []*kubeconfig.Config) StoredEntry {
	for _, config := range configs {
		if entries := c.listOwnEntries(config); len(entries) > 0 {
			return entries[0]
		}
	}
	return StoredEntry{Entry: entry.Entry{Selector: c.Request.Selector, Source: c.Source, Saved: c.Saved}}
}

// RecordRevalidation queues a notice for a renamed cluster, and records a new API token's fingerprint in the entry.
func (c Caller) RecordRevalidation(ctx context.Context, result token.Result) {
	fingerprint := result.Record.TokenFingerprint
	isRotated := c.Saved.TokenFingerprint != "" && fingerprint != "" && c.Saved.TokenFingerprint != fingerprint
	isRenamed := result.Resolution.Outcome == resolve.Renamed
	if !isRotated && !isRenamed {
		return
	}
	configs := c.loadConfigs(ctx)
	if isRenamed {
		cluster := result.Resolution.Cluster
		c.Provider.State.QueueNotice(cluster.ID, c.findOwnEntry(configs).FormatRenameNotice(cluster.Name))
	}
	if !isRotated {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, fingerprintLockTimeout)
	defer cancel()
	planner := func(_ context.Context, config *kubeconfig.Config) (plan Plan, _ error) {
		for _, stored := range c.listOwnEntries(config) {
			if stored.GetStaticCredential() == "" {
				update := Update{Action: ActionRewrite, Target: stored, Entry: stored.Entry}
				update.Entry.Saved.TokenFingerprint = fingerprint
				plan.Updates = append(plan.Updates, update)
			}
		}
		return plan, nil
	}
	for _, config := range configs {
		if _, err := c.Reconciler.Apply(ctx, config, planner); err != nil {
			c.Provider.Logf("cannot record the new API token's fingerprint: %v", err)
		}
	}
}

// AddRepairHint adds the repair command to the error of a context whose server is not its entry's cluster.
func (c Caller) AddRepairHint(ctx context.Context, err error) error {
	for _, config := range c.loadConfigs(ctx) {
		for _, stored := range c.listOwnEntries(config) {
			for _, context := range stored.contexts {
				cluster := config.Clusters.Get(context.Fields.Cluster)
				if cluster == nil || !hasEndpoint(cluster, c.Request.Server.URL) {
					continue
				}
				stored = stored.ForContext(config, context.Name)
				if stored.Entry.Kind == entry.KindManaged {
					return clierror.From(err).WithHint("to give %s that cluster's server, run: %s",
						stored.Label(), stored.FormatRepairCommand())
				}
				return clierror.From(err).WithHint("only if that is the cluster you mean, run: %s",
					stored.FormatRepairCommand("--to="+stored.Entry.Selector.Name, "--force"))
			}
		}
	}
	return err
}
