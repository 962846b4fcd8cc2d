package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
)

// maxRepairHints bounds the hints for a tag that many clusters have.
const maxRepairHints = 10

// NewResolutionError reports why the entry cannot authenticate as it is, and how to repair it. It is nil if it can.
// origin names the API token's source.
func (s StoredEntry) NewResolutionError(resolution resolve.Result, origin string) error {
	selector, candidates := s.Entry.Selector, resolution.Candidates
	kind := clierror.ServerMismatch
	if len(candidates) == 0 {
		kind = clierror.ClusterNotFound
	}
	own := []doapi.Cluster{resolution.Cluster}
	switch resolution.Outcome {
	case resolve.Displaced:
		err := clierror.New(kind, "the entry's cluster is now %s, and another is %s", resolution.Cluster, selector)
		return s.addRepairHints(s.addRepairHints(err, "to stay with", own), "to move to", candidates)
	case resolve.Unmatched:
		err := clierror.New(kind, "the entry's cluster %s is no longer %s, and no other cluster is",
			resolution.Cluster, selector)
		return s.addRepairHints(err, "to stay with", own)
	case resolve.Replaced, resolve.Switched:
		return clierror.New(clierror.ServerMismatch, "%s", describeMove(selector, resolution)).
			WithHint("run: %s", s.FormatRepairCommand())
	case resolve.ReplacementUnconfirmed:
		err := clierror.New(kind,
			"the entry's cluster was deleted; another is %s, but is not a confirmed replacement: "+
				"it may have existed beside the deleted one", selector)
		if len(candidates) > 1 {
			err = clierror.New(clierror.Ambiguous, "the entry's cluster was deleted, and %d others are %s",
				len(candidates), selector)
		}
		return s.addRepairHints(err, "to move to", candidates).
			WithHint("to remove the entry, run: %s", s.formatRemoveCommand())
	case resolve.Deleted:
		err := clierror.New(clierror.ClusterNotFound, "the cluster %s was deleted, and has no replacement", selector)
		return s.addRepairHints(err, "to move to", candidates).
			WithHint("create it again or, to remove the entry, run: %s", s.formatRemoveCommand())
	case resolve.OtherTeam:
		return clierror.New(kind, "the API token from %s belongs to another team than the entry's cluster %s",
			origin, selector).WithHint("restore that team's API token")
	case resolve.UnknownTeam:
		err := clierror.New(kind,
			"the entry's cluster %s is not visible to the API token from %s, which may be another team's",
			cmp.Or(s.Entry.Saved.ID, selector.Name), origin).WithHint("if it is, restore the right API token")
		return s.addRepairHints(err, "only if it is the same team's, to move to", candidates, "--force").
			WithHint("if the cluster was deleted, to remove the entry, run: %s", s.formatRemoveCommand())
	}
	return nil
}

// addRepairHints names each cluster by ID, which means the same whenever and with whichever API token it is pasted.
func (s StoredEntry) addRepairHints(
	err *clierror.Error, purpose string, clusters []doapi.Cluster, flags ...string,
) *clierror.Error {
	for _, cluster := range clusters[:min(len(clusters), maxRepairHints)] {
		command := s.FormatRepairCommand(append([]string{"--to=" + cluster.ID}, flags...)...)
		err = err.WithHint("%s %s, run: %s", purpose, cluster, command)
	}
	return err
}

func describeMove(selector resolve.Selector, resolution resolve.Result) string {
	if resolution.Outcome == resolve.Switched {
		return fmt.Sprintf("the cluster %s is now %s", selector, resolution.Cluster)
	}
	return fmt.Sprintf("the cluster %s was replaced by %s", selector, resolution.Cluster)
}

// FormatRenameNotice describes how to adopt the new name of a renamed cluster.
func (s StoredEntry) FormatRenameNotice(newName string) string {
	return fmt.Sprintf("the cluster that was %s is now named %q; to follow that name, run: %s",
		s.Entry.Selector, newName, s.FormatRepairCommand())
}

// FormatRepairCommand returns the command that repairs the entry.
func (s StoredEntry) FormatRepairCommand(flags ...string) string {
	return s.formatCommand("repair", s.listArgumentNames()[:1], slices.Concat(flags, s.hintFlags))
}

func (s StoredEntry) formatRemoveCommand() string {
	return s.formatCommand("remove", s.listArgumentNames(), nil)
}

func (s StoredEntry) listArgumentNames() []string {
	switch {
	case s.user == nil:
		return []string{"CONTEXT"}
	case len(s.contexts) == 0:
		return []string{s.user.Name}
	}
	return getNames(s.contexts)
}

// formatCommand names the file, as the shell that runs it may have another KUBECONFIG, unless the entry spans several.
func (s StoredEntry) formatCommand(verb string, names, flags []string) string {
	if s.user == nil {
		flags = append(flags, "--kubeconfig=FILE")
	} else if s.isInOneFile() {
		flags = append(flags, "--kubeconfig="+s.user.File())
	}
	if slices.ContainsFunc(names, func(name string) bool { return name[0] == '-' }) {
		return clierror.FormatCommand(slices.Concat([]string{"kubeconfig", verb}, flags, []string{"--"}, names)...)
	}
	return clierror.FormatCommand(slices.Concat([]string{"kubeconfig", verb}, names, flags)...)
}

func (s StoredEntry) isInOneFile() bool {
	path := s.user.File()
	return !slices.ContainsFunc(s.contexts, func(it contextItem) bool { return it.File() != path }) &&
		!slices.ContainsFunc(s.clusters, func(it clusterItem) bool { return it.File() != path })
}
