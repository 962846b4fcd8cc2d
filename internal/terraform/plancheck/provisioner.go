package plancheck

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var kubernetesClientPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(\b|\\[nt])(kubectl|helm|helmfile|kustomize|flux|argocd|istioctl|kubeconfig)\b`)
})

// checkProvisioners reports the resources whose provisioners may have created objects in a cluster that is
// recreated, and do not run again. It never quotes a command, which can hold a secret.
func (m *model) checkProvisioners() []Finding {
	var findings []Finding
	recreatedClusters := m.selectClusters(clusterChange.isRecreated)
	for _, blockAddress := range slices.Sorted(maps.Keys(m.provisionedResources)) {
		var resources []string
		for _, r := range m.provisionedResources[blockAddress] {
			if !r.isCluster() && (m.staysInState(r.Address) || m.actions[r.Address] == actionUpdate) {
				resources = append(resources, r.Address)
			}
		}
		t, runsClient, hasHiddenCommand := m.traceProvisioners(blockAddress)
		address, clusterCount := t.findCandidates(recreatedClusters)
		isDanger := runsClient || len(t.reachedClusters) > 0
		if len(resources) == 0 || clusterCount == 0 || !isDanger && !hasHiddenCommand {
			continue
		}
		findings = append(findings, Finding{
			Kind: Provisioner, IsDanger: isDanger, Cluster: address,
			Summary: fmt.Sprintf("the provisioner of %s does not run again, so any objects that it created will be "+
				"missing from %s", blockAddress, formatNewCluster(address, clusterCount)),
			Groups: []Group{{resources, []string{
				"To run it again, plan with -replace on each, or put the cluster's ID in its triggers.",
			}}},
		})
	}
	return findings
}

// traceProvisioners traces a block's provisioners, arguments and depends_on. A plan omits the text of any command
// that has an interpolation or a function call.
func (m *model) traceProvisioners(blockAddress string) (t *tracer, runsClient, hasHiddenCommand bool) {
	block, path := m.blocks[blockAddress], parsePath(blockAddress)
	module := path[:max(len(path)-2, 0)]
	t = m.newTracer()
	t.traceExpressions(module, block.Expressions)
	for _, dependency := range block.DependsOn {
		t.traceReference(module, parsePath(dependency))
		if config := m.blocks[slices.Concat(module, parsePath(dependency)).formatBlock()]; config != nil {
			provider := m.plan.Configuration.Providers[config.ProviderKey]
			t.traceExpressions(parsePath(provider.Module), provider.Expressions, "host", "kubernetes")
		}
	}
	for _, provisioner := range block.Provisioners {
		if !strings.HasSuffix(provisioner.Type, "-exec") {
			continue
		}
		t.traceExpressions(module, provisioner.Expressions)
		runsClient = runsClient || kubernetesClientPattern().Match(provisioner.Expressions)
		command := getAttribute(provisioner.Expressions, "command") + getAttribute(provisioner.Expressions, "inline")
		hasHiddenCommand = hasHiddenCommand || !strings.Contains(command, `"constant_value"`)
	}
	return t, runsClient, hasHiddenCommand
}
