package plancheck

import (
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
)

// tracer follows expressions to the clusters that they refer to.
type tracer struct {
	model           *model
	reachedClusters map[string]bool
	// reachesUnmanaged is set if they refer to a cluster that this plan does not manage.
	reachesUnmanaged bool
	// opaqueReference is the first reference whose definition is not in the plan.
	opaqueReference  string
	readsStoredToken bool
	// guard is set if they read the connection of a generated file.
	guard *guardRecord

	visited map[string]bool
}

func (m *model) newTracer() *tracer {
	return &tracer{model: m, reachedClusters: map[string]bool{}, visited: map[string]bool{}}
}

// traceExpressions traces the named arguments of a block in module, or all if none is named.
func (t *tracer) traceExpressions(module addressPath, expressions jsontext.Value, arguments ...string) {
	// An AKS cluster has no endpoint attribute, so any constant host could be its own.
	_, hasUnknownEndpoint := t.model.clusterAddresses[""]
	for _, term := range listTerms(expressions) {
		if len(arguments) == 0 || slices.Contains(arguments, term.argument) {
			t.traceReference(module, term.reference)
		}
		host := trimScheme(term.constant)
		if term.argument == "host" && host != "" && (!hasUnknownEndpoint || t.model.clusterAddresses[host] != "") {
			t.addByIDOrHost(host)
		}
	}
}

func (t *tracer) traceReference(module, reference addressPath) {
	absolute := slices.Concat(module, reference).String()
	if len(reference) < 2 || t.visited[absolute] {
		return
	}
	t.visited[absolute] = true
	root, name := reference[0], trimKey(reference[1])
	switch {
	case root == "var" && len(module) > 1:
		t.traceExpressions(t.model.getInput(module, name))
	case root == "module":
		t.traceOutputs(slices.Concat(module, reference[:2]), reference[2:])
	case isClusterType(root):
		t.readsStoredToken = t.readsStoredToken || reference[len(reference)-1] == "token"
		t.addInstances(slices.Concat(module, reference[:2]))
	case root == "data" && len(reference) > 2:
		t.traceDataSource(module, reference)
	case root == "local" && t.model.guards[formatConnectionKey(module, name)] != nil:
		// A plan omits locals, but the guard has the ID of the connection's cluster.
		t.guard = t.model.guards[formatConnectionKey(module, name)]
		if t.guard.clusterID != "" {
			t.addByIDOrHost(t.guard.clusterID)
		}
	case root != "terraform" && root != "path":
		t.opaqueReference = cmp.Or(t.opaqueReference, reference[:2].formatBlock())
	}
}

// traceOutputs traces the output of module that selector starts with, or all if selector is empty.
func (t *tracer) traceOutputs(module, selector addressPath) {
	config := t.model.modules[module.formatBlock()]
	if config == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(config.Outputs)) {
		if len(selector) == 0 || trimKey(selector[0]) == name {
			t.traceExpressions(module, config.Outputs[name].Expression)
		}
	}
}

func (t *tracer) traceDataSource(module, reference addressPath) {
	dataType, attribute := trimKey(reference[1]), reference[len(reference)-1]
	if dataType == "google_client_config" && attribute == "access_token" ||
		attribute == "token" && (isClusterType(dataType) || dataType == "aws_eks_cluster_auth") {
		t.readsStoredToken = true
	}
	// A data source that has read no cluster may be deferred to the apply. Its arguments can refer to one.
	address := slices.Concat(module, reference[:3])
	if block := t.model.blocks[address.formatBlock()]; !t.addInstances(address) && block != nil {
		t.opaqueReference = cmp.Or(t.opaqueReference, reference[:3].formatBlock())
		t.traceExpressions(module, block.Expressions)
	}
}

// addInstances adds the cluster resources at address, or the clusters that the data sources there have read.
func (t *tracer) addInstances(address addressPath) (hasReadCluster bool) {
	for _, r := range t.model.clusterInstances[address.formatBlock()] {
		if !address.matchesInstance(r.path) {
			continue
		}
		if r.isCluster() {
			t.reachedClusters[r.Address] = true
		} else if id := getAttribute(r.Values, "id"); id != "" {
			hasReadCluster = true
			t.addByIDOrHost(id)
		}
	}
	return hasReadCluster
}

func (t *tracer) addByIDOrHost(idOrHost string) {
	if address, ok := t.model.clusterAddresses[idOrHost]; ok {
		t.reachedClusters[address] = true
	} else {
		t.reachesUnmanaged = true
	}
}

// findCandidates counts the members of clusters that the expressions can refer to. If there is exactly one, it also
// returns its address.
func (t *tracer) findCandidates(clusters map[string]bool) (address string, count int) {
	possible := t.reachedClusters
	if len(possible) == 0 && (t.opaqueReference != "" || !t.reachesUnmanaged) {
		possible = clusters
	}
	for candidate := range possible {
		if clusters[candidate] {
			address, count = candidate, count+1
		}
	}
	if count > 1 {
		return "", count
	}
	return address, count
}

// describeUncertainty returns "" if the plan ties the provider to exactly one cluster.
func (t *tracer) describeUncertainty(provider string) string {
	switch {
	case len(t.reachedClusters) == 1 && !t.reachesUnmanaged:
		return ""
	case len(t.reachedClusters) > 0:
		return "provider " + provider + " refers to several clusters, and the plan does not show which it uses"
	case t.opaqueReference != "":
		return "provider " + provider + " takes its host from " + t.opaqueReference +
			", which the plan does not tie to a cluster"
	}
	return "the plan does not show where provider " + provider + " gets its host"
}
