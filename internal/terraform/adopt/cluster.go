package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// The placeholders stand for an instance key that only a plan can evaluate.
	indexPlaceholder = "[INDEX]"
	keyPlaceholder   = `["KEY"]`
	// maxListedKeys is the number of instances above which a placeholder stands for them.
	maxListedKeys = 20
)

// instance is one instance of a module call.
type instance struct {
	module *module
	parent *instance
	key    string
}

// newDefaultInstance returns the instance of a module that has provider blocks, and thus no count or for_each.
func newDefaultInstance(m *module) *instance {
	if m == nil {
		return nil
	}
	return &instance{module: m, parent: newDefaultInstance(m.parent)}
}

// formatPrefix returns the start of the addresses in the instance.
func (i *instance) formatPrefix() string {
	if i.parent == nil {
		return ""
	}
	return i.parent.formatPrefix() + i.formatCall() + "."
}

func (i *instance) formatCall() string { return "module." + i.module.call.labels[0] + i.key }

// listChildren returns the instances of a module call that reference selects.
func (i *instance) listChildren(reference step) []*instance {
	child := i.module.children[reference.name]
	if child == nil {
		return nil
	}
	var children []*instance
	for _, key := range selectKeys(child.call, reference.key) {
		children = append(children, &instance{module: child, parent: i, key: key})
	}
	return children
}

// cluster is one instance of a cluster resource or data source.
type cluster struct {
	instance *instance
	block    *block
	// blockAddress is TYPE.NAME or data.TYPE.NAME.
	blockAddress, key string
}

func (c cluster) formatAddress() string { return c.instance.formatPrefix() + c.blockAddress + c.key }
func (c cluster) getType() string       { return c.block.labels[0] }
func (c cluster) isDataSource() bool    { return strings.HasPrefix(c.blockAddress, "data.") }

// translateName returns the cluster's name as an expression of the root module, or "".
func (c cluster) translateName() string {
	return c.instance.module.translateToRoot(c.block.attributes["name"])
}

// identity is what selects a cluster at its cloud, as expressions of the root module. Two teams can use one name.
type identity struct{ resourceType, name, apiToken string }

func (c cluster) getIdentity() identity {
	return identity{c.getType(), c.translateName(), c.instance.module.translateToken(c.block.getSelectedProvider())}
}

// translateToken returns the token argument of the provider configuration with that key, or "".
func (m *module) translateToken(providerKey string) string {
	owner, _, provider := m.resolveProvider(providerKey)
	if provider == nil {
		return ""
	}
	token := provider.attributes["token"]
	return cmp.Or(owner.translateToRoot(token), token.getText())
}

func (c cluster) hasPlaceholder() bool {
	address := c.formatAddress()
	return strings.Contains(address, indexPlaceholder) || strings.Contains(address, keyPlaceholder)
}

// formatBlockAddress returns the address without instance keys.
func (c cluster) formatBlockAddress() string {
	if c.instance.parent == nil {
		return c.blockAddress
	}
	return c.instance.module.formatAddress() + "." + c.blockAddress
}

// listManagedClusters returns the cluster resources in the instance and its descendants.
func (i *instance) listManagedClusters() []cluster {
	var clusters []cluster
	for _, address := range slices.Sorted(maps.Keys(i.module.directory.clusters)) {
		if !strings.HasPrefix(address, "data.") {
			clusters = append(clusters, i.listInstances(address, "")...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.module.children)) {
		for _, child := range i.listChildren(step{name: name}) {
			clusters = append(clusters, child.listManagedClusters()...)
		}
	}
	return clusters
}

func (i *instance) listInstances(blockAddress, key string) []cluster {
	b := i.module.directory.clusters[blockAddress]
	if b == nil {
		return nil
	}
	var clusters []cluster
	for _, key := range selectKeys(b, key) {
		clusters = append(clusters, cluster{instance: i, block: b, blockAddress: blockAddress, key: key})
	}
	return clusters
}

// findClusters returns the clusters at an address, or in the module at that address.
func (i *instance) findClusters(address []step) []cluster {
	if len(address) == 0 {
		return i.listManagedClusters()
	}
	if address[0].name != "module" || len(address) == 1 {
		return i.listInstances(joinNames(address), address[len(address)-1].key)
	}
	var clusters []cluster
	for _, child := range i.listChildren(address[1]) {
		clusters = append(clusters, child.findClusters(address[2:])...)
	}
	return clusters
}

// selectKeys returns the instance keys of b that key selects. An empty key selects all of them.
func selectKeys(b *block, key string) []string {
	keys := listKeys(b)
	switch {
	case key == "":
		return keys
	case slices.Contains(keys, key):
		return []string{key}
	case keys[0] == indexPlaceholder && !strings.HasPrefix(key, `["`):
		return []string{key}
	case keys[0] == keyPlaceholder && strings.HasPrefix(key, `["`):
		return []string{key}
	}
	return nil
}

// listKeys returns the instance keys that b can have: at least one, which is "" without count and for_each.
func listKeys(b *block) []string {
	var keys []string
	if count := b.attributes["count"]; count.isSet() {
		maxCount, ok := getMaxCount(count.expression)
		if !ok || maxCount > maxListedKeys {
			return []string{indexPlaceholder}
		}
		for index := range max(maxCount, 1) {
			keys = append(keys, fmt.Sprintf("[%d]", index))
		}
		return keys
	}
	forEach := b.attributes["for_each"]
	if !forEach.isSet() {
		return []string{""}
	}
	names := slices.Sorted(maps.Keys(forEach.getFields()))
	if call, ok := forEach.expression.(*hclsyntax.FunctionCallExpr); ok && call.Name == "toset" && len(call.Args) == 1 {
		elements, _ := hcl.ExprList(call.Args[0])
		for _, element := range elements {
			names = append(names, attribute{expression: element}.getString())
		}
	}
	if len(names) == 0 || len(names) > maxListedKeys || slices.Contains(names, "") {
		return []string{keyPlaceholder}
	}
	for _, name := range names {
		keys = append(keys, formatKey(cty.StringVal(name)))
	}
	return keys
}

// getMaxCount evaluates a constant, or a conditional between constants such as var.enabled ? 1 : 0.
func getMaxCount(count hcl.Expression) (int64, bool) {
	switch count := count.(type) {
	case *hclsyntax.ParenthesesExpr:
		return getMaxCount(count.Expression)
	case *hclsyntax.ConditionalExpr:
		ifTrue, isTrueKnown := getMaxCount(count.TrueResult)
		ifFalse, isFalseKnown := getMaxCount(count.FalseResult)
		return max(ifTrue, ifFalse), isTrueKnown && isFalseKnown
	}
	value, ok := attribute{expression: count}.getConstant()
	if !ok || value.Type() != cty.Number {
		return 0, false
	}
	number, _ := value.AsBigFloat().Int64()
	return number, true
}
