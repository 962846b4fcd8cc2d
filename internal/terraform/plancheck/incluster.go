package plancheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// inClusterProviders manage Kubernetes objects.
var inClusterProviders = []string{"kubernetes", "helm", "kubectl"}

// builtInGroups are the API groups under k8s.io that need no CRD. Others, such as gateway, need one.
var builtInGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery", "events",
	"flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
}

// failsOnMissingObject reports whether a delete fails in an empty cluster. The list is that of the kubernetes
// provider 3.1.0, plus custom resources.
func failsOnMissingObject(r *resource) bool {
	switch strings.TrimSuffix(strings.TrimPrefix(r.Type, "kubernetes_"), "_v1") {
	case "cron_job", "csi_driver", "ingress", "ingress_class", "limit_range", "validating_webhook_configuration":
		return true
	case "manifest", "kubectl_manifest":
		group, _, _ := strings.Cut(r.apiVersion, "/")
		return strings.Contains(group, ".") && !slices.Contains(builtInGroups, strings.TrimSuffix(group, ".k8s.io"))
	}
	return r.Type == "kubernetes_mutating_webhook_configuration"
}

// resourceOutcomes groups the addresses of one provider's resources by what a new cluster means for them.
type resourceOutcomes struct{ missing, failing, droppedByRefresh []string }

func (m *model) classifyResources(provider string) resourceOutcomes {
	var outcomes resourceOutcomes
	for _, r := range m.inClusterResources[provider] {
		planned := m.actions[r.Address]
		isDeleted := planned == actionReplace || planned == actionDelete
		switch {
		case r.getAction() == actionDelete:
			outcomes.droppedByRefresh = append(outcomes.droppedByRefresh, r.Address)
		case m.staysInState(r.Address):
			outcomes.missing = append(outcomes.missing, r.Address)
		case planned == actionUpdate || isDeleted && failsOnMissingObject(r):
			outcomes.failing = append(outcomes.failing, r.Address)
		}
	}
	return outcomes
}

// checkInClusterResources lists each resource once, however many clusters it may be in.
func (m *model) checkInClusterResources() []Finding {
	var findings []Finding
	newClusters, recreatedClusters := m.selectClusters(clusterChange.isNew), m.selectClusters(clusterChange.isRecreated)
	for _, provider := range slices.Sorted(maps.Keys(m.inClusterResources)) {
		t, config := m.newTracer(), m.plan.Configuration.Providers[provider]
		// In helm 3 the whole kubernetes object is one expression.
		t.traceExpressions(parsePath(config.Module), config.Expressions, "host", "kubernetes")
		outcomes := m.classifyResources(provider)
		uncertainty, modalVerb, candidates := t.describeUncertainty(provider), "will", newClusters
		if uncertainty != "" {
			// A first create has no resources to lose, unless a provider is known to refer to it.
			modalVerb, candidates = "may", recreatedClusters
		}
		address, clusterCount := t.findCandidates(candidates)
		addFinding := func(kind Kind, resources []string, outcome, advice string) {
			if clusterCount == 0 || len(resources) == 0 {
				return
			}
			findings = append(findings, Finding{
				Kind: kind, IsDanger: true, Cluster: address, Uncertainty: uncertainty,
				Summary: fmt.Sprintf("%d of provider %s's resources %s %s %s",
					len(resources), provider, modalVerb, outcome, formatNewCluster(address, clusterCount)),
				Groups: []Group{{resources, []string{advice}}},
			})
		}
		oneApplyAdvice := "With a generated file, one is enough: see doks-auth terraform --help"
		if t.guard != nil {
			oneApplyAdvice = "Without -target and -refresh=false, one is enough."
		}
		addFinding(LeftInState, outcomes.missing, "be missing from", "A second apply creates them. "+oneApplyAdvice)
		addFinding(FragileDestroyed, outcomes.failing, "fail the apply, as their destroy or update is sent to",
			"Remove their replace_triggered_by, and make any other change to them in a separate apply.")
		if len(outcomes.droppedByRefresh) > 0 && m.usedStubForLiveCluster(t.guard) {
			findings = append(findings, describeForgotten(provider, outcomes.droppedByRefresh))
		}
	}
	return findings
}

func formatNewCluster(address string, clusterCount int) string {
	if clusterCount > 1 {
		return fmt.Sprintf("one of %d new clusters", clusterCount)
	}
	return "the new " + address
}

func describeForgotten(provider string, resources []string) Finding {
	return Finding{
		Kind: Forgotten, IsDanger: true,
		Summary: "the plan used the stub API server but keeps the cluster, so the state would lose the resources of " +
			"provider " + provider,
		Groups: []Group{{resources, []string{
			"The cluster's ID was unknown during this plan. Generate the file for the cluster's own resource.",
		}}},
	}
}

// checkTokens reports the providers that authenticate with a token from the state.
func (m *model) checkTokens() []Finding {
	var providers []string
	for key, config := range m.plan.Configuration.Providers {
		if !slices.Contains(inClusterProviders, config.Name) {
			continue
		}
		t := m.newTracer()
		t.traceExpressions(parsePath(config.Module), config.Expressions)
		if t.readsStoredToken {
			providers = append(providers, key)
		}
	}
	if len(providers) == 0 {
		return nil
	}
	slices.Sort(providers)
	return []Finding{{
		Kind: StoredToken,
		Summary: "a token that is stored in the state, and can expire, authenticates provider " +
			strings.Join(providers, ", "),
		Groups: newAdvice("A generated file stores none: see doks-auth terraform --help"),
	}}
}
