package reconcile

import (
	"context"
	"slices"

	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
)

// PlanRemove removes the named contexts, and all that only they use.
func PlanRemove(names []string) Planner {
	return func(_ context.Context, config *kubeconfig.Config) (Plan, error) {
		var plan Plan
		for i, name := range names {
			stored, err := findEntryByName(config, name)
			if err != nil {
				return Plan{}, err
			}
			if slices.Contains(names[:i], name) {
				continue
			}
			plan.Updates = append(plan.Updates, Update{
				Action: ActionRemove, Target: stored, removedContexts: stored.contexts[:min(len(stored.contexts), 1)],
				// save could not bring any other kind back as it was.
				needsBackup: stored.Entry.Kind != entry.KindManaged,
			})
		}
		return plan, nil
	}
}

// newPruneUpdate removes an entry whose cluster is deleted. A context that pairs it with another cluster stays.
func newPruneUpdate(config *kubeconfig.Config, stored StoredEntry) Update {
	contexts := slices.DeleteFunc(slices.Clone(stored.contexts), func(context contextItem) bool {
		cluster := config.Clusters.Get(context.Fields.Cluster)
		return cluster != nil && !stored.ownsCluster(cluster)
	})
	return Update{Action: ActionRemove, Target: stored, removedContexts: contexts, needsBackup: true}
}
