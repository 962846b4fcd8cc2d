package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/reconcile"
)

// findEntries finds the entries to examine. Where no flag names a source, a context's own is used. That of a cluster's
// entry is used only if the default sources, which Terraform would use, have no token.
func (r *Runner) findEntries(ctx context.Context) {
	if r.Config == nil {
		r.Context = ""
		return
	}
	stored, found := reconcile.FindEntryOfContext(r.Config, r.Context)
	found = found && stored.MayBeInRegion(r.Selector.Region)
	switch {
	case found && stored.Entry.Kind == entry.KindDoctl:
		r.doctlContext, r.Context, r.Selector = r.Context, "", stored.Entry.Selector
		if r.Source.IsZero() {
			r.Source, r.env = stored.Entry.Source, stored.Entry.Env
		}
		return
	case found:
		r.entries, r.Selector = []reconcile.StoredEntry{stored.ForContext(r.Config, r.Context)}, stored.Entry.Selector
	default:
		r.Context = ""
		all := reconcile.ListEntries(r.Config, entry.KindManaged, entry.KindManual)
		r.entries = slices.DeleteFunc(all, func(other reconcile.StoredEntry) bool {
			return other.Entry.Selector.Name != r.Selector.Name || !other.MayBeInRegion(r.Selector.Region)
		})
	}
	if len(r.entries) == 0 || !r.Source.IsZero() {
		return
	}
	if _, err := r.Reconciler.LoadCredential(ctx, r.Source, nil); r.Context != "" || err != nil {
		// Of two teams' clusters with one name, the one in use is meant.
		index := slices.IndexFunc(r.entries, func(other reconcile.StoredEntry) bool {
			return other.HasContext(r.Config.CurrentContext())
		})
		chosen := r.entries[max(0, index)].Entry
		r.Source, r.env = chosen.Source, chosen.Env
	}
}

func (r *Runner) checkKubeconfig(ctx context.Context) CheckResult {
	switch {
	case r.ConfigErr != nil:
		return newFailure(r.ConfigErr)
	case r.doctlContext != "":
		return newResult(StatusNote, "context %s is doctl's; to move it to doks-auth, run: %s",
			r.doctlContext, r.formatKubeconfigCommand("convert"))
	case len(r.entries) == 0 && r.cluster.ID == "":
		return newResult(StatusNote, "no entry to check")
	case len(r.entries) == 0:
		command := r.formatKubeconfigCommand("save", append(r.Selector.Args(), r.Source.Args()...)...)
		return newResult(StatusNote, "no entry to check; to add one for kubectl, run: %s", command)
	}
	var labels []string
	for _, stored := range r.entries {
		if err := r.validateEntry(ctx, stored); err != nil {
			return newFailure(fmt.Errorf("%s: %w", stored.Label(), err))
		}
		labels = append(labels, stored.Label())
	}
	for _, stored := range r.entries {
		if note := r.findEntryRisk(ctx, stored); note != "" {
			return newResult(StatusNote, "%s", note)
		}
	}
	return newResult(StatusOK, "%s: up to date", strings.Join(labels, ", "))
}

// formatKubeconfigCommand returns a command for the kubeconfig that was examined.
func (r *Runner) formatKubeconfigCommand(verb string, args ...string) string {
	args = append([]string{"kubeconfig", verb}, args...)
	if paths := r.Config.Paths(); len(paths) == 1 {
		args = append(args, "--kubeconfig="+paths[0])
	}
	return clierror.FormatCommand(args...)
}

func (r *Runner) validateEntry(ctx context.Context, stored reconcile.StoredEntry) error {
	cluster, repairCommand := r.cluster, stored.FormatRepairCommand()
	serverRepairCommand := repairCommand
	if stored.Entry.Kind == entry.KindManaged {
		session, resolution, err := r.Reconciler.OpenAndResolve(ctx, stored, apitoken.Source{})
		if err = cmp.Or(err, stored.NewResolutionError(resolution, session.Credential.Origin)); err != nil {
			return err
		}
		cluster = resolution.Cluster
	} else if cluster.ID != "" {
		serverRepairCommand = stored.FormatRepairCommand("--to="+cluster.ID, "--force")
	}
	// Only the cluster that was examined has a known CA, without which a tunnel cannot be recognized.
	hasCA := cluster.ID == r.cluster.ID && r.credentials.CA != ""
	isOtherServer := func(server apiserver.Server) bool { return !server.Matches(cluster.Endpoint, r.credentials.CA) }
	command := stored.Entry.Command
	switch {
	case hasCA && slices.ContainsFunc(stored.ListServers(), isOtherServer):
		return clierror.New(clierror.ServerMismatch, "its server is not cluster %s", cluster).
			WithHint("if that is the cluster you mean, run: %s", serverRepairCommand)
	case stored.GetStaticCredential() != "":
		return clierror.New(clierror.Other, "its user also has %s, which turns doks-auth off",
			stored.GetStaticCredential()).
			WithHint("run: %s", repairCommand)
	case stored.IsCommandMissing() && stored.Entry.IsPortable():
		return clierror.New(clierror.Other, "its command %s is not on PATH", command).
			WithHint("install it in a directory that is")
	case stored.IsCommandMissing():
		return clierror.New(clierror.Other, "its command %s is missing", command).WithHint("run: %s", repairCommand)
	}
	return nil
}

// findEntryRisk describes how an entry that works may still reach the wrong cluster, or returns "".
func (r *Runner) findEntryRisk(ctx context.Context, stored reconcile.StoredEntry) string {
	if stored.Entry.Kind == entry.KindManual && stored.Entry.Flags.ServerURL == "" {
		return fmt.Sprintf("%s has no --server, so a client that does not name its server may send the token to any; "+
			"to record the cluster, run: %s", stored.Label(), stored.FormatRepairCommand())
	}
	if withAllContexts, found := reconcile.FindEntryOfContext(r.Config, r.Context); found {
		stored = withAllContexts
	}
	if err := r.Reconciler.FindMergedAliases(ctx, stored, r.cluster); err != nil {
		return fmt.Sprintf("%s: %v\n%s", stored.Label(), err, strings.Join(clierror.From(err).Hints, "\n"))
	}
	return ""
}

func (r *Runner) checkLocks(context.Context) CheckResult {
	if r.Config == nil {
		return newResult(StatusSkipped, "needs the kubeconfig")
	}
	paths := kubeconfig.FindStaleLocks(r.Config.Paths())
	if len(paths) == 0 {
		return newResult(StatusOK, "the kubeconfig has no stale lock")
	}
	return newFailure(clierror.New(clierror.Other, "a killed write left %s, which makes kubectl config fail",
		strings.Join(paths, " and ")).WithHint("run: rm %s", clierror.QuoteArgs(paths...)))
}
