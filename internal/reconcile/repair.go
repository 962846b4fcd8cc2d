package reconcile

import (
	"cmp"
	"context"
	"fmt"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// RepairOptions are the arguments of repair.
type RepairOptions struct {
	ContextName string
	// To is zero to keep the entry's cluster, or to move as the resolution table does.
	To resolve.Selector
	// Source, if not zero, replaces the entry's own.
	Source apitoken.Source
	// Force allows To although the API token may belong to another team.
	Force bool
}

// PlanRepair repairs one context in place, within its team.
func (r *Reconciler) PlanRepair(options RepairOptions) Planner {
	return func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
		plan, entryOptions := Plan{CheckedCount: 1}, EntryOptions{Source: options.Source}
		stored, err := findEntryByName(config, options.ContextName)
		if err = cmp.Or(err, options.Source.ValidatePersistent()); err != nil {
			return plan, err
		}
		if reason := stored.Entry.UnsupportedReason; reason != "" {
			return plan, clierror.New(clierror.InvalidInput, "%s cannot be repaired: %s", stored.Label(), reason).
				WithHint("to remove it, run: %s", stored.formatRemoveCommand())
		}
		stored.hintFlags = options.Source.Args()
		session, resolution, err := r.OpenAndResolve(ctx, stored, options.Source)
		if err != nil && (options.To.Name == "" || resolution.Cluster.ID == "") {
			return plan, err
		}
		stored = stored.withClusterOfServer(session.List.Clusters)
		cluster, err := chooseRepairCluster(options, stored, session, resolution)
		if err == nil {
			cluster, err = r.waitUntilReady(ctx, session, resolve.Selector{Name: cluster.ID})
		}
		if err != nil {
			return plan, err
		}

		update := Update{
			Action: ActionRewrite, Target: stored, Cluster: cluster, session: session, setsServer: true,
			contextName: options.ContextName,
			Summary:     fmt.Sprintf("repaired %s for cluster %s", stored.Label(), cluster),
		}
		if resolution.IsMove() && resolution.Cluster.ID == cluster.ID {
			update.move = resolution.Outcome
		}
		if resolution.Outcome == resolve.UnknownTeam {
			stored.Entry.Saved.TeamID = ""
		}
		stored.Entry.Selector = chooseRepairSelector(stored.Entry, cluster, options.To, session.List.Clusters)
		update.Entry, err = r.buildEntry(ctx, entryOptions, stored, session, cluster)
		plan.addUpdate(update, err)
		r.fetchCAs(ctx, &plan, func(update Update, err error) { plan.addError(update.Target, err) })
		return plan, nil
	}
}

func chooseRepairCluster(
	options RepairOptions, stored StoredEntry, session Session, resolution resolve.Result,
) (doapi.Cluster, error) {
	origin := session.Credential.Origin
	switch {
	case options.To.Name == "" && resolution.IsMove():
		return resolution.Cluster, nil
	case options.To.Name == "" || resolution.Outcome == resolve.OtherTeam:
		return resolution.Cluster, stored.NewResolutionError(resolution, origin)
	}
	cluster, err := options.To.SelectOne(session.List.Clusters, session.Credential)
	if err == nil && resolution.Outcome == resolve.UnknownTeam && !options.Force {
		errUnknownTeam := clierror.New(clierror.ServerMismatch,
			"cannot verify that the API token from %s belongs to the team of %s", origin, stored.Label())
		err = stored.addRepairHints(errUnknownTeam, "only if it is the same team's, to move to",
			[]doapi.Cluster{cluster}, "--force")
	}
	return cluster, err
}

// chooseRepairSelector returns what the entry follows from now on. An ID in to only picks the cluster.
func chooseRepairSelector(
	e entry.Entry, cluster doapi.Cluster, to resolve.Selector, clusters []doapi.Cluster,
) resolve.Selector {
	selector := e.Selector
	if selector.Region != "" {
		selector.Region = cluster.Region
	}
	switch {
	case to.Name != "" && !to.IsID():
		selector.Name, selector.Region = to.Name, cmp.Or(to.Region, selector.Region)
	case e.Kind == entry.KindDoctl:
		return resolve.ChooseSelector(cluster, clusters)
	case selector.IsID():
		selector.Name = cluster.ID
	case !selector.Matches(cluster):
		selector.Name = cluster.Name
	}
	return selector
}
