package reconcile

import (
	"context"
	"fmt"
	"slices"

	"doks-auth/internal/clierror"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// resolveConflicts fails if a save would overwrite something that is for another cluster, unless it is forced.
// Even then it renames what it writes, so that no other context changes. isPlanned means that the same command
// already saves another cluster under the context's name.
func (r *Reconciler) resolveConflicts(
	ctx context.Context, config *kubeconfig.Config, options SaveOptions, update *Update, isPlanned bool,
) error {
	if isPlanned {
		return r.newConflictError(ctx, config, options, *update, "context "+update.contextName)
	}
	fields, hasTarget := &update.contextFields, update.Target.user != nil
	isUsedElsewhere := func(uses func(kubeconfig.Context) bool) bool {
		return slices.ContainsFunc(config.Contexts.All(), func(it contextItem) bool {
			return it.Name != update.contextName && uses(it.Fields)
		})
	}
	var conflict string
	cluster := config.Clusters.Get(fields.Cluster)
	if cluster != nil && !getServer(cluster).Matches(update.Cluster.Endpoint, update.ca) &&
		!update.Target.ownsCluster(cluster) {
		conflict = "cluster " + cluster.Name + " in " + cluster.File()
		if isUsedElsewhere(func(other kubeconfig.Context) bool { return other.Cluster == cluster.Name }) {
			fields.Cluster = config.Clusters.FindFreeName(cluster.Name)
		}
	}
	if user := config.Users.Get(fields.User); user != nil && !hasTarget {
		conflict = "user " + user.Name + " in " + user.File()
		if isUsedElsewhere(func(other kubeconfig.Context) bool { return other.User == user.Name }) {
			fields.User = config.Users.FindFreeName(user.Name)
		}
	}
	context := config.Contexts.Get(update.contextName)
	if context != nil && (!hasTarget || context.Fields.User != fields.User) {
		conflict = "context " + context.Name + " in " + context.File()
	}
	if conflict != "" && !options.Force {
		return r.newConflictError(ctx, config, options, *update, conflict)
	}
	update.needsBackup = conflict != ""
	return nil
}

func (r *Reconciler) newConflictError(
	ctx context.Context, config *kubeconfig.Config, options SaveOptions, update Update, conflict string,
) error {
	cluster := update.Cluster
	errConflict := clierror.New(clierror.Other, "the %s is for something other than cluster %s", conflict, cluster)
	if stored, ok := FindEntryOfContext(config, update.contextName); ok {
		resolution, err := r.ResolveEntry(ctx, update.session, stored)
		if err == nil && resolution.Outcome != resolve.OtherTeam && resolution.Outcome != resolve.UnknownTeam {
			errConflict = errConflict.WithHint("to move %s to that cluster, run: %s",
				stored.Label(), stored.FormatRepairCommand("--to="+cluster.ID))
		}
	}
	alias := cluster.Name
	isTaken := func(name string) bool {
		return config.Contexts.Get(name) != nil || config.Clusters.Get(name) != nil || config.Users.Get(name) != nil
	}
	for n := 2; isTaken(alias); n++ {
		alias = fmt.Sprintf("%s-%d", cluster.Name, n)
	}
	args := slices.Concat([]string{"kubeconfig", "save"}, update.Entry.Selector.Args(),
		[]string{"--alias=" + alias}, options.RepeatedFlags)
	return errConflict.WithHint("to save it under another name, run: %s", clierror.FormatCommand(args...)).
		WithHint("--force overwrites it, after making a backup")
}
