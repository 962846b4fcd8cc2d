package adopt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// connectionPrefix starts the name of the local that a generated file defines.
const connectionPrefix = "doks_auth"

// tracer follows expressions through locals, variables and module outputs to the clusters that they refer to.
type tracer struct {
	managedByIdentity map[identity][]cluster
	// clusters is keyed by address. It has a data source only if no resource of the configuration is that cluster.
	clusters map[string]cluster
	// connections has the names of the generated locals that the expressions read.
	connections map[string]bool
	visited     map[string]bool
	// resolving has the data sources whose name is being traced, to end a cycle.
	resolving []*block
}

func indexByIdentity(clusters []cluster) map[identity][]cluster {
	index := map[identity][]cluster{}
	for _, c := range clusters {
		if key := c.getIdentity(); key.name != "" {
			index[key] = append(index[key], c)
		}
	}
	return index
}

func newTracer(managedByIdentity map[identity][]cluster) *tracer {
	return &tracer{
		managedByIdentity: managedByIdentity,
		clusters:          map[string]cluster{}, connections: map[string]bool{}, visited: map[string]bool{},
	}
}

func (t *tracer) listClusters() []cluster {
	var clusters []cluster
	for _, address := range slices.Sorted(maps.Keys(t.clusters)) {
		clusters = append(clusters, t.clusters[address])
	}
	return clusters
}

func (t *tracer) traceAttributes(in *instance, attributes ...attribute) {
	for _, a := range attributes {
		if !a.isSet() {
			continue
		}
		for _, reference := range a.expression.Variables() {
			t.traceReference(in, parseSteps(reference))
		}
	}
}

func (t *tracer) traceReference(in *instance, reference []step) {
	visitKey := fmt.Sprint(in.formatPrefix(), reference)
	if len(reference) < 2 || t.visited[visitKey] {
		return
	}
	t.visited[visitKey] = true
	switch reference[0].name {
	case "local", "var":
		t.traceDefinition(in, reference)
	case "module":
		for _, child := range in.listChildren(reference[1]) {
			for name, output := range child.module.directory.outputs {
				if len(reference) == 2 || reference[2].name == name {
					t.traceAttributes(child, output.attributes["value"])
				}
			}
		}
	case "resource":
		t.traceReference(in, reference[1:])
	case "data":
		t.traceResource(in, reference[:min(3, len(reference))])
	default:
		t.traceResource(in, reference[:2])
	}
}

func (t *tracer) traceDefinition(in *instance, reference []step) {
	definingModule, definition := in.module.findDefinition(reference)
	if !definition.isSet() && strings.HasPrefix(reference[1].name, connectionPrefix) {
		// The local is in a generated file. The variable is that of a module which another root module has adopted.
		t.connections[reference[1].name] = true
	}
	if definingModule != in.module {
		in = in.parent
	}
	t.traceAttributes(in, definition)
}

func (t *tracer) traceResource(in *instance, address []step) {
	if kubeconfig := in.module.directory.localFiles[joinNames(address)]; kubeconfig != nil {
		t.traceAttributes(in, slices.Collect(maps.Values(kubeconfig.attributes))...)
	}
	for _, c := range in.listInstances(joinNames(address), address[len(address)-1].key) {
		for _, resolved := range t.resolveDataSource(c) {
			t.clusters[resolved.formatAddress()] = resolved
		}
	}
}

// resolveDataSource returns the cluster resources that a data source reads back, or else c.
func (t *tracer) resolveDataSource(c cluster) []cluster {
	if !c.isDataSource() || slices.Contains(t.resolving, c.block) {
		return []cluster{c}
	}
	byName := newTracer(t.managedByIdentity)
	byName.resolving = append(slices.Clip(t.resolving), c.block)
	byName.traceAttributes(c.instance, c.block.attributes["name"])
	clusters := byName.listClusters()
	if len(clusters) == 0 {
		clusters = t.managedByIdentity[c.getIdentity()]
	}
	if len(clusters) == 0 {
		return []cluster{c}
	}
	return clusters
}
