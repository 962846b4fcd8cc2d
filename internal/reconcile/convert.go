package reconcile

import (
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

// maxSearchedDoctlContexts bounds the requests of FindMergedAliases.
const maxSearchedDoctlContexts = 20

// PlanConvert turns doctl's entries into managed ones. Names, namespaces, servers and CAs stay, so it issues no token.
func (r *Reconciler) PlanConvert(entryOptions EntryOptions, options BatchOptions) Planner {
	r.prefetchTeams = true
	return func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
		var plan Plan
		if err := entryOptions.validate(entry.Entry{}); err != nil {
			return plan, err
		}
		for _, stored := range ListEntries(config, entry.KindDoctl) {
			if stored.Entry.UnsupportedReason != "" {
				plan.addSkipped(stored, stored.Entry.UnsupportedReason)
				continue
			}
			session, resolution, err := r.OpenAndResolve(ctx, stored, entryOptions.Source)
			if !options.includesEntry(stored, resolution) {
				continue
			}
			plan.CheckedCount++
			origin, doctlContext := session.Credential.Origin, stored.Entry.Source.Context
			switch {
			case err != nil:
				plan.addError(stored, err)
			case resolution.Outcome == resolve.Matched:
				r.planConversion(ctx, &plan, entryOptions, stored, session, resolution.Cluster)
			case resolution.Outcome == resolve.UnknownTeam && doctlContext != "" && !entryOptions.Source.IsZero():
				err := clierror.New(clierror.ClusterNotFound,
					"its cluster is not visible to the API token from %s", origin)
				plan.addError(stored, err.WithHint("to use its own doctl context %s, run: %s",
					doctlContext, stored.FormatRepairCommand()))
			case resolution.Outcome == resolve.Deleted && options.Prune:
				plan.Updates = append(plan.Updates, newPruneUpdate(config, stored))
			default:
				stored.hintFlags = entryOptions.Source.Args()
				plan.addError(stored, stored.NewResolutionError(resolution, origin))
			}
		}
		return plan, nil
	}
}

func (r *Reconciler) planConversion(
	ctx context.Context, plan *Plan, options EntryOptions, stored StoredEntry, session Session, cluster doapi.Cluster,
) {
	base := stored
	base.Entry.Selector = resolve.ChooseSelector(cluster, session.List.Clusters)
	converted, err := r.buildEntry(ctx, options, base, session, cluster)
	plan.addEntryWarnings(converted)
	plan.addUpdate(Update{
		Action: ActionRewrite, Target: stored, Entry: converted, Cluster: cluster,
		Summary: fmt.Sprintf("converted %s, with the API token from %s, for cluster %s",
			stored.Label(), session.Credential.Origin, cluster),
	}, err)
	if err := r.FindMergedAliases(ctx, stored, cluster); err != nil {
		plan.addError(stored, err)
	}
}

// FindMergedAliases returns an error if contexts that share the entry may be meant for different teams. doctl names a
// user after its cluster's region and name, so saving a second team's cluster redirects the first team's alias.
func (r *Reconciler) FindMergedAliases(ctx context.Context, stored StoredEntry, cluster doapi.Cluster) error {
	if len(stored.contexts) < 2 || stored.user.Name != entry.FormatDoctlName(cluster)+entry.UserSuffix {
		return nil
	}
	err := clierror.New(clierror.Ambiguous, "they all lead to cluster %s, but another team has a cluster of that name "+
		"and region, and doctl cannot keep the two apart", cluster)
	selector := resolve.Selector{Name: cluster.Name, Region: cluster.Region}
	doctlContexts := apitoken.ListDoctlContexts(ctx, r.OverlayEnv(stored.Entry.Env))
	for _, doctlContext := range doctlContexts[:min(len(doctlContexts), maxSearchedDoctlContexts)] {
		source := apitoken.Source{Context: doctlContext}
		session, _ := r.OpenSession(ctx, source, stored.Entry.Env)
		matches := selector.Filter(session.List.Clusters)
		if len(matches) != 1 || matches[0].ID == cluster.ID {
			continue
		}
		for _, context := range stored.contexts {
			flags := []string{
				"--region=" + cluster.Region, "--alias=" + context.Name, "--force", "--set-current-context=false",
			}
			err = err.WithHint("if context %s is for doctl's context %s, run: %s", context.Name, doctlContext,
				stored.formatCommand("save", []string{cluster.Name}, slices.Concat(source.Args(), flags)))
		}
	}
	if len(err.Hints) == 0 {
		return nil
	}
	return err
}
