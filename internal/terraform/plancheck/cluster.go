package plancheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
)

// clusterChange is the planned change of a cluster, and its change outside Terraform.
type clusterChange struct {
	planned, drift resource
	// formerAddress is set if the cluster takes the name of one that the plan deletes at that address.
	formerAddress string
}

// isRecreated reports whether a new, empty cluster takes the position of one in the state.
func (c clusterChange) isRecreated() bool {
	planned := c.planned.getAction()
	return planned == actionReplace || planned == actionCreate && c.drift.getAction() == actionDelete
}

func (c clusterChange) isNew() bool { return c.isRecreated() || c.planned.getAction() == actionCreate }

func (c clusterChange) isRemoved() bool {
	return c.isRecreated() || c.planned.getAction() == actionDelete
}

func (c clusterChange) hasAction(name action) bool {
	return slices.Contains(c.planned.Change.Actions, string(name))
}

// checkClusters reports each cluster that leaves the state. That is a danger without consent or -destroy.
func (m *model) checkClusters() []Finding {
	var findings []Finding
	consentVariables, isDestroy := m.findConsent(), m.isDestroyPlan()
	for _, c := range m.clusters {
		if !c.isRemoved() {
			continue
		}
		f := c.describeRemoval()
		f.IsDanger = !isDestroy
		variable := consentVariables[cmp.Or(c.formerAddress, c.planned.Address)]
		if variable != "" && c.planned.Deposed == "" {
			f.IsDanger = false
			f.Summary += "; " + variable + " allows that"
		}
		findings = append(findings, slices.Concat([]Finding{f}, c.checkProtection(), c.checkNameConflict())...)
		if c.hasAction(actionDelete) && c.planned.Type == environment.DigitalOceanType {
			findings = append(findings, c.describeCloudResources())
		}
	}
	return findings
}

// isDestroyPlan detects -destroy, which a plan does not record: it has only deletes, and none has a reason.
func (m *model) isDestroyPlan() bool {
	return slices.ContainsFunc(m.plan.Changes, func(r resource) bool { return r.Deposed == "" }) &&
		!slices.ContainsFunc(m.plan.Changes, func(r resource) bool {
			isPlainDelete := r.getAction() == actionDelete && r.Reason == ""
			return r.Mode == "managed" && r.getAction() != actionForget && !isPlainDelete
		})
}

func (c clusterChange) describeRemoval() Finding {
	r := c.planned
	f := Finding{Kind: Replacement, Cluster: r.Address, Summary: r.Address + " is replaced" + c.formatCause()}
	if c.hasAction(actionForget) {
		f.Summary += "; the old cluster is only removed from the state, so it keeps running and is billed"
	}
	liveVersion, plannedVersion := r.getBefore("version"), r.getAfter("version")
	switch {
	case r.getAction() == actionDelete && r.Deposed != "":
		f.Kind = Deletion
		f.Summary = "a deposed cluster from an earlier replacement of " + r.Address + " is deleted"
	case r.getAction() == actionDelete:
		f.Kind, f.Summary = Deletion, r.Address+" is deleted"+c.formatCause()
	case r.getAction() == actionCreate:
		f.Summary = r.Address + " is created again: it was deleted outside Terraform, " +
			"or the plan was made with the wrong account"
	case c.formerAddress != "":
		f.Groups = newAdvice("To keep the cluster, add:",
			"  moved {", "    from = "+c.formerAddress, "    to   = "+r.Address, "  }")
	case r.Type != environment.DigitalOceanType:
	case slices.Contains(c.listReplacePaths(), "version"):
		// The digitalocean provider forces a replacement only for a lower version.
		f.Kind = Downgrade
		f.Groups = newAdvice(
			fmt.Sprintf("Its configured version %s is below the live %s. To keep the cluster, set one of these:",
				plannedVersion, liveVersion),
			fmt.Sprintf("  version = %q", liveVersion), "  lifecycle { ignore_changes = [version] }")
	case plannedVersion != "" && plannedVersion != liveVersion:
		f.Summary += fmt.Sprintf("; it runs %s, but the new cluster gets %s", liveVersion, plannedVersion)
	}
	return f
}

// listReplacePaths returns the attributes that force the replacement.
func (c clusterChange) listReplacePaths() []string {
	var paths []string
	for _, steps := range c.planned.Change.ReplacePaths {
		var names []string
		for _, step := range steps {
			names = append(names, strings.Trim(string(step), `"`))
		}
		paths = append(paths, strings.Join(names, "."))
	}
	return paths
}

var replaceReasons = map[string]string{
	"replace_because_tainted": " because it is tainted",
	"replace_by_request":      " because of -replace",
	"replace_by_triggers":     " because of its replace_triggered_by",
}

func (c clusterChange) formatCause() string {
	paths := c.listReplacePaths()
	for i, path := range paths {
		if c.drift.getBefore(path) != c.drift.getAfter(path) {
			paths[i] += " (drift: it changed outside Terraform)"
		}
	}
	switch {
	case c.formerAddress != "":
		return " because it was " + c.formerAddress + ", and no moved block records that"
	case len(paths) > 0:
		return " because of its " + strings.Join(paths, " and ")
	case strings.HasPrefix(c.planned.Reason, "delete_because_"):
		return " because the configuration no longer has it"
	}
	return replaceReasons[c.planned.Reason]
}

var deletionProtections = []struct{ attribute, enabled, disabled string }{
	{"deletion_protection", "true", "false"},
	{"deletion_policy", "PREVENT", `"DELETE"`},
}

// checkProtection reads the values in the state, as a delete ignores the configured ones.
func (c clusterChange) checkProtection() []Finding {
	var findings []Finding
	address := c.planned.Address
	for _, protection := range deletionProtections {
		if c.hasAction(actionDelete) && c.planned.getBefore(protection.attribute) == protection.enabled {
			findings = append(findings, Finding{
				Kind: Blocked, IsDanger: true, Cluster: address,
				Summary: "the apply will fail, as " + address + " has " + protection.attribute + " on in the state",
				Groups: newAdvice("Set this argument, and apply that change alone first:",
					"  "+protection.attribute+" = "+protection.disabled),
			})
		}
	}
	return findings
}

// checkNameConflict reports a create that runs while the old cluster exists with the same unique attributes.
func (c clusterChange) checkNameConflict() []Finding {
	r := c.planned
	isChanged := func(name string) bool {
		return r.getAfter(name) != r.getBefore(name) && (name == "name" || r.getAfter(name) != "")
	}
	isDeletedFirst := r.getAction() != actionReplace || r.Change.Actions[0] == string(actionDelete)
	if isDeletedFirst || slices.ContainsFunc(uniqueAttributes[r.Type], isChanged) {
		return nil
	}
	f := Finding{
		Kind: Blocked, IsDanger: true, Cluster: r.Address,
		Summary: "the apply can fail, as the new " + r.Address + " is created while the old one still has its name",
	}
	switch {
	case c.hasAction(actionForget):
		f.Groups = newAdvice("Give the new cluster another name.")
	case c.formerAddress == "":
		f.Groups = newAdvice(
			"Give the new cluster another name, or remove create_before_destroy from it and from its dependents.")
	}
	return []Finding{f}
}

func (c clusterChange) describeCloudResources() Finding {
	outcome := "are not deleted with it, and are billed"
	if c.planned.getBefore("destroy_all_associated_resources") == "true" {
		outcome = "are deleted with their data and snapshots, by destroy_all_associated_resources"
	}
	return Finding{
		Kind: CloudResources, Cluster: c.planned.Address,
		Summary: "any load balancers and volumes of " + cmp.Or(c.formerAddress, c.planned.Address) + " " + outcome,
	}
}
