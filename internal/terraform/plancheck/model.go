package plancheck

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
)

// model indexes a plan. A block address is an address without instance keys.
type model struct {
	plan *planDocument
	// modules and blocks are keyed by block address, and actions by instance address.
	modules  map[string]*configModule
	blocks   map[string]*configResource
	actions  map[string]action
	clusters []clusterChange
	// guards is keyed by the absolute address of the local that holds each one's connection.
	guards map[string]*guardRecord
	// clusterInstances has the cluster resources and data sources of each block address.
	clusterInstances map[string][]*resource
	// clusterAddresses maps the ID and the host of each cluster resource to its address.
	clusterAddresses map[string]string
	// inClusterResources is keyed by provider configuration.
	inClusterResources map[string][]*resource
	// provisionedResources has the instances of each block address that has provisioners.
	provisionedResources map[string][]*resource
}

func newModel(plan *planDocument) *model {
	m := &model{
		plan: plan, modules: map[string]*configModule{}, blocks: map[string]*configResource{},
		actions: map[string]action{}, guards: map[string]*guardRecord{},
		clusterInstances: map[string][]*resource{}, clusterAddresses: map[string]string{},
		inClusterResources: map[string][]*resource{}, provisionedResources: map[string][]*resource{},
	}
	m.indexConfiguration("", &plan.Configuration.Root)
	drift := map[string]resource{}
	for i, r := range plan.Drift {
		drift[r.Address] = r
		if r.getAction() == actionDelete {
			m.indexResource(&plan.Drift[i])
		}
	}
	for i, r := range plan.Changes {
		if r.Deposed == "" {
			m.actions[r.Address] = r.getAction()
		}
		if isGuard(&r) {
			m.getGuard(&r).plansNewCluster = getAttribute(r.Change.AfterUnknown, "cluster_id") == "true"
		}
		if r.isCluster() {
			m.clusters = append(m.clusters, clusterChange{planned: r, drift: drift[r.Address]})
			m.indexResource(&plan.Changes[i])
		}
	}
	// A plan with -target has no change for most resources of the state.
	m.indexState(&plan.PriorState.Values.Root)
	m.mergeRenamedClusters()
	return m
}

func (m *model) indexConfiguration(address string, module *configModule) {
	m.modules[address] = module
	if address != "" {
		address += "."
	}
	for i, r := range module.Resources {
		m.blocks[address+r.Address] = &module.Resources[i]
	}
	for name, call := range module.Calls {
		if call.Module != nil {
			m.indexConfiguration(address+"module."+name, call.Module)
		}
	}
}

func (m *model) indexState(module *stateModule) {
	for i := range module.Resources {
		m.indexResource(&module.Resources[i])
	}
	for i := range module.Children {
		m.indexState(&module.Children[i])
	}
}

func (m *model) indexResource(r *resource) {
	if r.DeposedKey != "" {
		return
	}
	r.path = parsePath(r.Address)
	blockAddress, provider := r.path.formatBlock(), r.Provider[strings.LastIndex(r.Provider, "/")+1:]
	block := m.blocks[blockAddress]
	if block != nil && len(block.Provisioners) > 0 && r.getAction() == actionUnplanned {
		m.provisionedResources[blockAddress] = append(m.provisionedResources[blockAddress], r)
	}
	switch {
	case isGuard(r):
		m.getGuard(r).clusterID = getAttribute(r.Values, "cluster_id")
	case isClusterType(r.Type):
		m.clusterInstances[blockAddress] = append(m.clusterInstances[blockAddress], r)
		m.indexClusterIDs(r)
	case r.Mode != "data" && slices.Contains(inClusterProviders, provider):
		// A resource that is no longer in the configuration is assumed to use the default provider.
		if block != nil {
			provider = block.ProviderKey
		}
		m.inClusterResources[provider] = append(m.inClusterResources[provider], r)
	}
}

func (m *model) indexClusterIDs(r *resource) {
	values := r.Values
	if r.getAction() == actionDelete && r.Deposed == "" {
		// The prior state lacks a cluster that was deleted outside Terraform.
		values = r.Change.Before
	}
	if !r.isCluster() || getAttribute(values, "id") == "" {
		return
	}
	for _, key := range append(listClusterIDs(values), trimScheme(getAttribute(values, "endpoint"))) {
		m.clusterAddresses[key] = r.Address
	}
}

// getInput returns the expression that the call of module passes for a variable, and the calling module.
func (m *model) getInput(module addressPath, variable string) (addressPath, jsontext.Value) {
	parentPath, callName := module[:len(module)-2], trimKey(module[len(module)-1])
	if parent := m.modules[parentPath.formatBlock()]; parent != nil {
		return parentPath, parent.Calls[callName].Inputs[variable]
	}
	return parentPath, nil
}

// trimScheme makes endpoints comparable, as some clouds omit the scheme.
func trimScheme(url string) string { return strings.Trim(strings.TrimPrefix(url, "https://"), "/") }

// mergeRenamedClusters turns a delete, and a create of the same name at another address, into one replacement.
func (m *model) mergeRenamedClusters() {
	deletedByName, isMerged := map[string]resource{}, map[string]bool{}
	for _, c := range m.clusters {
		if r := c.planned; r.getAction() == actionDelete && r.Deposed == "" {
			deletedByName[r.Type+"/"+r.getBefore("name")] = r
		}
	}
	for i := range m.clusters {
		c := &m.clusters[i]
		deleted, ok := deletedByName[c.planned.Type+"/"+c.planned.getAfter("name")]
		if ok && c.planned.getAction() == actionCreate && !isMerged[deleted.Address] {
			c.formerAddress = deleted.Address
			c.planned.Change.Before, c.planned.Change.Actions = deleted.Change.Before, []string{"create", "delete"}
			isMerged[deleted.Address] = true
		}
	}
	m.clusters = slices.DeleteFunc(m.clusters, func(c clusterChange) bool {
		return isMerged[c.planned.Address] && c.planned.Deposed == ""
	})
}

// selectClusters returns the set of addresses of the clusters that satisfy predicate.
func (m *model) selectClusters(predicate func(clusterChange) bool) map[string]bool {
	addresses := map[string]bool{}
	for _, c := range m.clusters {
		if predicate(c) {
			addresses[c.planned.Address] = true
		}
	}
	return addresses
}

// staysInState reports whether the plan keeps the resource at address without creating it again.
func (m *model) staysInState(address string) bool {
	return m.actions[address] == actionNoOp || m.actions[address] == actionUnplanned && !m.plan.Errored
}
