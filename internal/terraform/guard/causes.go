package guard

import (
	"cmp"
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// explainPlan reports what the plan would do to the current cluster, and gives each likely cause with its safe fix.
func (r Request) explainPlan() (summary string, causes []string) {
	current, cluster := r.Current, r.describeCluster()
	switch {
	case current.Origin == OriginUnmanaged:
		return "this plan would create a cluster with the name of " + cluster, []string{
			"This state does not manage that cluster. Choose another name, or add this block:" + r.formatImportBlock(),
		}
	case r.Planned.Action == ActionUse && r.Stack.IsOtherCloud:
		return "this plan uses a cluster whose CA is not the recorded one", []string{
			"The configuration selects another cluster. Select the recorded one again.",
			"The CA was rotated, or the cluster was replaced with -target.",
		}
	case current.Status != StatusLive && r.Stack.IsOtherCloud:
		return "this plan would replace " + cluster, append(r.listStateCauses(), otherCauses,
			"The cluster was deleted outside Terraform, or the cloud's provider uses another account.")
	case current.Status != StatusLive:
		causes = []string{"The API token is of another team. Check the tokens of doks-auth and of the digitalocean " +
			"provider. With the scope account:read, the guard can tell.", "The cluster was deleted outside Terraform."}
		if current.Origin == OriginState {
			causes[1] += " If so, run:\n  " + r.Stack.Program + " state rm " + shellescape.Quote(current.Address)
		}
		return cluster + " was not found, and its deletion cannot be confirmed", causes
	case r.Planned.Action == ActionUse:
		return fmt.Sprintf("this plan would switch from %s to cluster %s", cluster, r.Planned.ID), []string{
			"The configuration selects another cluster, while the recorded one still runs. Select that one again.",
		}
	}
	causes = r.listStateCauses()
	if !r.Stack.IsOtherCloud {
		causes = append(causes, listDifferences(r.Planned, current)...)
	}
	if len(causes) == 0 {
		causes = r.listGenericCauses()
	}
	if r.Stack.IsOtherCloud {
		return "this plan would replace " + cluster, causes
	}
	return "this plan would destroy " + cluster, causes
}

const otherCauses = `An attribute that cannot change in place, which the plan marks "forces replacement", ` +
	"or the option -replace. Undo that change."

func (r Request) listGenericCauses() []string {
	causes := []string{otherCauses}
	if r.Stack.IsOtherCloud {
		return causes
	}
	if cluster := r.Current.Cluster; r.Planned.Version == "" || r.Planned.Region == "" || r.Planned.Size == "" {
		causes = append(causes, fmt.Sprintf("The cluster runs %s on %s nodes in %s. A lower version, or another "+
			"size or region, replaces it. Set those values.", cluster.Version, cluster.NodeSize(), cluster.Region))
	}
	if !r.Stack.isClusterResource() {
		causes = append(causes, "The ID comes from a data source whose read is deferred. Take it from the resource.")
	}
	return append(causes, "The digitalocean provider has another team's API token, and takes the cluster for "+
		"deleted. Give it the API token that doks-auth has, and do not replace the cluster.")
}

// listStateCauses finds the causes that only the state shows.
func (r Request) listStateCauses() (causes []string) {
	current, configured := r.Current, r.Stack.Module+r.Stack.Address
	switch {
	case r.StateError != nil:
	case current.Address == "" && !r.Stack.IsOtherCloud:
		causes = append(causes, "The cluster is no longer in the state. If another cluster has its address there, "+
			"remove that one with state rm. Then add this block:"+r.formatImportBlock())
	case current.Address != "" && r.Stack.isClusterResource() && current.Address != configured:
		causes = append(causes, fmt.Sprintf("The resource was renamed with no moved block. Add one, or run:\n  %s",
			shellescape.QuoteCommand([]string{r.Stack.Program, "state", "mv", current.Address, configured})))
	}
	if current.IsTainted {
		causes = append(causes, fmt.Sprintf("The cluster is tainted. If it works, run:\n  %s untaint %s",
			r.Stack.Program, shellescape.Quote(current.Address)))
	}
	return causes
}

// formatImportBlock is used in place of the import command, which fails while the state has no guard.
func (r Request) formatImportBlock() string {
	address := "ADDRESS"
	if r.Stack.isClusterResource() {
		address = r.Stack.Module + r.Stack.Address
	}
	return fmt.Sprintf("\n  import {\n    to = %s\n    id = %q\n  }", address, r.Current.ID)
}

// listDifferences finds the attributes for which the digitalocean provider replaces a cluster.
func listDifferences(planned Planned, current Current) (causes []string) {
	live := current.Cluster
	differs := func(planned, live string) bool { return planned != "" && !strings.EqualFold(planned, live) }
	if differs(planned.Region, live.Region) {
		causes = append(causes, fmt.Sprintf("The region changes from %s to %s. To keep the cluster, set:\n"+
			"  region = %[1]q", live.Region, planned.Region))
	}
	if differs(planned.VPC, live.VPC) {
		causes = append(causes, fmt.Sprintf("The vpc_uuid changes from %s to %s. Undo that change.",
			cmp.Or(live.VPC, "none"), planned.VPC))
	}
	if differs(planned.Size, live.NodeSize()) {
		causes = append(causes, fmt.Sprintf("The default pool has %s nodes, and the configuration has %s. The pool "+
			"may have been changed outside Terraform. To keep the cluster, set:\n  size = %[1]q",
			live.NodeSize(), planned.Size))
	}
	if isVersionLess(planned.Version, live.Version) {
		causes = append(causes, fmt.Sprintf("The cluster runs %s, and the configured version %s is lower. Add "+
			"lifecycle { ignore_changes = [version] }, use the digitalocean_kubernetes_versions data source, or set:\n"+
			"  version = %[1]q", live.Version, planned.Version))
	}
	return causes
}
