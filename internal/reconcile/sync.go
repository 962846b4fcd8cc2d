package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// BatchOptions are the options of sync and convert.
type BatchOptions struct {
	// Region, if set, limits the command to the entries known to be there.
	Region string
	Prune  bool
	// DryRun omits the CAs, which cost a token each.
	DryRun bool
}

// includesEntry goes by what the entry records unless its own cluster exists.
func (o BatchOptions) includesEntry(stored StoredEntry, resolution resolve.Result) bool {
	if o.Region == "" {
		return true
	}
	if resolution.IsMove() || resolution.Cluster.ID == "" {
		return o.Region == cmp.Or(stored.getRegion(), resolution.Cluster.Region)
	}
	return o.Region == resolution.Cluster.Region
}

// PlanSync points managed entries at today's clusters. A source limits it to the entries that have that source.
func (r *Reconciler) PlanSync(source apitoken.Source, options BatchOptions) Planner {
	return func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
		var plan Plan
		if err := source.Validate(); err != nil {
			return plan, err
		}
		isCommandMissing := map[[2]string]bool{}
		for _, stored := range ListEntries(config, entry.KindManaged, entry.KindManual) {
			if !source.IsZero() && !source.Matches(stored.Entry.Source) {
				continue
			}
			if stored.Entry.Kind == entry.KindManual {
				plan.addSkipped(stored,
					"it was written by hand; to have it kept up to date, run: "+stored.FormatRepairCommand())
				continue
			}
			session, resolution, err := r.OpenAndResolve(ctx, stored, apitoken.Source{})
			if !options.includesEntry(stored, resolution) {
				continue
			}
			plan.CheckedCount++
			switch {
			case err != nil:
				plan.addError(stored, err)
			case resolution.Outcome == resolve.Deleted && options.Prune:
				plan.Updates = append(plan.Updates, newPruneUpdate(config, stored))
			case resolution.IsMove():
				update, err := r.newMoveUpdate(ctx, stored, session, resolution)
				plan.addUpdate(update.withOwnCommandIfNeeded(), err)
			case resolution.CanAuthenticate():
				if resolution.Outcome == resolve.Renamed {
					plan.addSkipped(stored, stored.FormatRenameNotice(resolution.Cluster.Name))
				}
				key := [2]string{stored.user.File(), stored.Entry.Command}
				if _, isKnown := isCommandMissing[key]; !isKnown {
					isCommandMissing[key] = stored.IsCommandMissing()
				}
				r.planLocalFields(ctx, &plan, stored, session, resolution.Cluster, isCommandMissing[key])
			default:
				plan.addError(stored, stored.NewResolutionError(resolution, session.Credential.Origin))
			}
		}
		if !options.DryRun {
			r.fetchCAs(ctx, &plan, func(update Update, err error) { plan.addError(update.Target, err) })
		}
		return plan, nil
	}
}

// planLocalFields updates what an entry records about this machine, if that has changed.
func (r *Reconciler) planLocalFields(
	ctx context.Context, plan *Plan, stored StoredEntry, session Session, cluster doapi.Cluster, isCommandMissing bool,
) {
	update := Update{Action: ActionRewrite, Target: stored, Cluster: cluster}
	saved, path := stored.Entry.Saved, stored.user.File()
	switch {
	case stored.Entry.IsPortable() || stored.isForOtherSystem():
		return
	case isCommandMissing:
		update.Summary = "gave " + stored.Label() + " this doks-auth as its command"
	case saved.TokenFingerprint != session.Credential.Fingerprint():
		update.Summary = "recorded the new API token's fingerprint in " + stored.Label()
	case !kubeconfig.IsSameFile(saved.KubeconfigPath, path):
		update.Summary = "recorded this file's path in " + stored.Label()
	default:
		return
	}
	update.Summary += ", for cluster " + cluster.String()
	var err error
	update.Entry, err = r.withSavedCluster(ctx, stored.Entry, session, cluster, false)
	plan.addUpdate(update.withOwnCommandIfNeeded(), err)
}

func (u Update) withOwnCommandIfNeeded() Update {
	if !u.Target.Entry.IsPortable() && !u.Target.isForOtherSystem() && u.Target.needsOwnCommand() {
		u.Entry = withOwnCommand(u.Entry)
	}
	return u
}

// newMoveUpdate points an entry at the cluster that the resolution table moves it to.
func (r *Reconciler) newMoveUpdate(
	ctx context.Context, stored StoredEntry, session Session, resolution resolve.Result,
) (update Update, err error) {
	cluster := resolution.Cluster
	update = Update{
		Action: ActionRewrite, Target: stored, Cluster: cluster, session: session, setsServer: true,
		move: resolution.Outcome, Summary: fmt.Sprintf("pointed %s at the new cluster %s", stored.Label(), cluster),
	}
	if err := cluster.ValidateReady(); err != nil {
		return update, err
	}
	isMovable := func(it clusterItem) bool { return stored.ownsCluster(it) || hasEndpoint(it, cluster.Endpoint) }
	if !slices.ContainsFunc(stored.clusters, isMovable) {
		return update, clierror.New(clierror.ServerMismatch,
			"the cluster %s was replaced, but the entry's server was changed by hand or is in another file",
			stored.Entry.Selector).WithHint("to overwrite the server, run: %s", stored.FormatRepairCommand())
	}
	update.Entry, err = r.withSavedCluster(ctx, stored.Entry, session, cluster, stored.Entry.IsPortable())
	return update, err
}
