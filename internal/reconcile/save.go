package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// SaveOptions are the arguments of save and print.
type SaveOptions struct {
	EntryOptions EntryOptions
	// Selector has no name to save every cluster, or every one in its region.
	Selector                 resolve.Selector
	Alias, Namespace         string
	SetCurrentContext, Force bool
	// RepeatedFlags are those that a suggested save must repeat.
	RepeatedFlags []string
}

func (o SaveOptions) savesAll() bool { return o.Selector.Name == "" }

// PlanSave adds or updates contexts. Without Force it overwrites only an entry that resolves to the same cluster.
func (r *Reconciler) PlanSave(options SaveOptions) Planner {
	r.prefetchTeams = true
	return func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
		if err := options.EntryOptions.validate(entry.Entry{}); err != nil {
			return Plan{}, err
		}
		session, err := r.OpenSession(ctx, options.EntryOptions.Source, nil)
		if err != nil {
			return Plan{}, err
		}
		clusters, err := r.selectClustersToSave(ctx, options, session)
		if err != nil {
			return Plan{}, err
		}

		plan := Plan{CheckedCount: len(clusters)}
		addError := func(update Update, err error) {
			if options.savesAll() {
				err = fmt.Errorf("context %s: %w", update.contextName, err)
			}
			plan.Errors = append(plan.Errors, err)
		}
		for _, cluster := range clusters {
			if update, err := r.newSaveUpdate(ctx, &plan, config, options, session, cluster); err != nil {
				addError(update, err)
			} else {
				plan.Updates = append(plan.Updates, update)
			}
		}
		// A conflict depends on the CA, which distinguishes a tunnel to the cluster from another server.
		r.fetchCAs(ctx, &plan, addError)
		candidates, isPlanned := plan.Updates, map[string]bool{}
		plan.Updates = nil
		for _, update := range candidates {
			if err := r.resolveConflicts(ctx, config, options, &update, isPlanned[update.contextName]); err != nil {
				addError(update, err)
			} else {
				plan.Updates, isPlanned[update.contextName] = append(plan.Updates, update), true
			}
		}
		return plan, nil
	}
}

func (r *Reconciler) selectClustersToSave(
	ctx context.Context, options SaveOptions, session Session,
) ([]doapi.Cluster, error) {
	if !options.savesAll() {
		cluster, err := r.waitUntilReady(ctx, session, options.Selector)
		return []doapi.Cluster{cluster}, err
	}
	return slices.DeleteFunc(slices.Clone(session.List.Clusters), func(cluster doapi.Cluster) bool {
		return cmp.Or(options.Selector.Region, cluster.Region) != cluster.Region
	}), nil
}

// newSaveUpdate starts from the entry that exists for the cluster, if any, so that only the options change it.
func (r *Reconciler) newSaveUpdate(
	ctx context.Context, plan *Plan, config *kubeconfig.Config, options SaveOptions, session Session,
	cluster doapi.Cluster,
) (update Update, err error) {
	update = Update{
		Action: ActionSave, Cluster: cluster, session: session, setsServer: true,
		contextName:        cmp.Or(options.Alias, entry.FormatDoctlName(cluster)),
		setsCurrentContext: options.SetCurrentContext,
	}
	if err := cluster.ValidateReady(); err != nil {
		return update, err
	}
	r.findSaveTarget(ctx, config, options, &update)
	update.contextFields.Namespace = options.Namespace
	base, old := update.Target, update.Target.Entry

	if !old.Source.IsZero() && options.EntryOptions.Source.IsZero() {
		own, err := r.OpenSession(ctx, old.Source, old.Env)
		if _, isVisible := doapi.FindByID(own.List.Clusters, cluster.ID); err == nil && isVisible {
			update.session = own
		} else if len(old.WrapperArgs) == 0 && !options.EntryOptions.isPortable(old) {
			plan.addWarning("the entry's API token no longer finds the cluster, so it now takes the one from " +
				session.Credential.Origin)
		}
	}
	switch {
	case !options.savesAll():
		base.Entry.Selector = options.Selector
		if old.Kind != entry.KindDoctl && old.Selector.Region == cluster.Region {
			base.Entry.Selector.Region = cluster.Region
		}
	case old.Kind != entry.KindManaged || !old.Selector.Matches(cluster):
		base.Entry.Selector = resolve.ChooseSelector(cluster, session.List.Clusters)
	}
	// Each CA costs a token, which a whole team that is already saved can do without.
	if options.savesAll() && old.Saved.ID == cluster.ID && len(base.clusters) == 1 &&
		hasEndpoint(base.clusters[0], cluster.Endpoint) {
		update.ca = string(base.clusters[0].Fields.CA)
	}
	update.Entry, err = r.buildEntry(ctx, options.EntryOptions, base, update.session, cluster)
	if err != nil {
		return update, err
	}
	plan.addEntryWarnings(update.Entry)
	update.Summary = r.formatSaveSummary(ctx, config, update)
	return update, nil
}

// findSaveTarget sets the names of the cluster and user to write, which are doctl's unless there is an alias or the
// context has others. If that user's entry resolves to the update's cluster, it becomes the update's target.
func (r *Reconciler) findSaveTarget(
	ctx context.Context, config *kubeconfig.Config, options SaveOptions, update *Update,
) {
	name := update.contextName
	update.contextFields = kubeconfig.Context{Cluster: name, User: cmp.Or(options.Alias, name+entry.UserSuffix)}
	choices := []kubeconfig.Context{update.contextFields}
	if context := config.Contexts.Get(name); context != nil && context.Fields.Cluster != "" {
		choices = slices.Insert(choices, 0, context.Fields)
	}
	for _, fields := range choices {
		stored, found := findEntryOfUser(config, fields.User)
		if !found || stored.Entry.UnsupportedReason != "" {
			continue
		}
		withOptions := stored
		withOptions.Entry = stored.Entry.WithFlags(options.EntryOptions.FlagArgs...)
		resolution, _ := r.ResolveEntry(ctx, update.session, withOptions)
		if resolution.Cluster.ID != update.Cluster.ID {
			continue
		}
		update.contextFields, update.Target = fields, stored.withClusterOfServer(update.session.List.Clusters)
		if resolution.IsMove() {
			update.move = resolution.Outcome
		}
		return
	}
}

// formatSaveSummary names the team, as two teams' clusters can have the same name.
func (r *Reconciler) formatSaveSummary(ctx context.Context, config *kubeconfig.Config, update Update) string {
	verb := "added"
	if config.Contexts.Get(update.contextName) != nil {
		verb = "updated"
	}
	summary := fmt.Sprintf("%s context %s for cluster %s", verb, update.contextName, update.Cluster)
	if team, _ := r.getTeam(ctx, update.session); team.Name != "" {
		summary += fmt.Sprintf(" of team %q", team.Name)
	}
	return summary + ", with the API token from " + update.session.Credential.Origin
}
