package adopt

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"doks-auth/internal/clierror"
)

// inClusterProviders are the provider types whose blocks Adoption edits.
var inClusterProviders = []string{"helm", "kubectl", "kubernetes"}

// locatingArguments select the API server when a block has no host.
var locatingArguments = []string{
	"config_path", "config_paths", "config_raw", "config_context", "config_context_cluster", "kubernetes",
}

// connectionArguments are the arguments and blocks that the generated connection replaces.
var connectionArguments = append([]string{
	"host", "cluster_ca_certificate", "insecure", "tls_server_name", "config_context_auth_info",
	"token", "username", "password", "client_certificate", "client_key", "exec",
}, locatingArguments...)

// providerBlock is a provider configuration in one module call, and what it connects to.
type providerBlock struct {
	module                   *module
	block                    *block
	key, providerType, alias string
	// arguments includes those nested in helm's kubernetes setting. exec has those of the exec setting, if any.
	arguments, exec map[string]attribute
	clusters        []cluster
	// connections has the generated locals that the block already reads.
	connections map[string]bool
}

func (a *Adoption) traceProviderBlocks() []*providerBlock {
	var blocks []*providerBlock
	for _, m := range a.configuration.modules {
		for _, key := range slices.Sorted(maps.Keys(m.directory.providers)) {
			parsed := m.directory.providers[key]
			if m.parent != nil && isProxyProvider(parsed) {
				continue
			}
			name, alias, _ := strings.Cut(key, ".")
			b := &providerBlock{
				module: m, block: parsed, key: key, alias: alias, providerType: m.directory.getProviderType(name),
			}
			b.arguments = maps.Clone(parsed.attributes)
			maps.Copy(b.arguments, getNestedArguments(parsed, "kubernetes"))
			b.exec = findExecArguments(parsed, b.arguments)
			t := newTracer(a.managedByIdentity)
			t.traceAttributes(newDefaultInstance(m), b.listLocatingAttributes()...)
			b.clusters, b.connections = t.listClusters(), t.connections
			blocks = append(blocks, b)
		}
	}
	return blocks
}

func (b *providerBlock) listLocatingAttributes() []attribute {
	if host := b.arguments["host"]; host.isSet() {
		return []attribute{host}
	}
	var attributes []attribute
	for _, name := range locatingArguments {
		attributes = append(attributes, b.arguments[name])
	}
	return attributes
}

// getNestedArguments returns the arguments of a nested block, or the fields of an object argument, with that name.
func getNestedArguments(b *block, name string) map[string]attribute {
	if nested := findNestedBlock(b.syntax, name); nested != nil {
		return convertAttributes(b.file, nested)
	}
	return b.attributes[name].getFields()
}

func findExecArguments(b *block, arguments map[string]attribute) map[string]attribute {
	for _, parent := range []*hclsyntax.Block{b.syntax, findNestedBlock(b.syntax, "kubernetes")} {
		if exec := findNestedBlock(parent, "exec"); exec != nil {
			return convertAttributes(b.file, exec)
		}
	}
	if arguments["exec"].isSet() {
		return arguments["exec"].getFields()
	}
	return nil
}

func findNestedBlock(parent *hclsyntax.Block, blockType string) *hclsyntax.Block {
	if parent == nil {
		return nil
	}
	for _, nested := range parent.Body.Blocks {
		if nested.Type == blockType {
			return nested
		}
	}
	return nil
}

func convertAttributes(file *sourceFile, b *hclsyntax.Block) map[string]attribute {
	attributes := map[string]attribute{}
	for name, a := range b.Body.Attributes {
		attributes[name] = attribute{file, a.Expr}
	}
	return attributes
}

// relation is what a provider block's arguments prove about its cluster.
type relation int

const (
	relationTarget relation = iota
	relationOtherCluster
	// relationUnconfigured is a block without connection arguments, which reads the KUBE_ variables.
	relationUnconfigured
	relationUnknown
)

func (b *providerBlock) classify(t target, connectionName string) relation {
	switch {
	case b.connections[connectionName]:
		return relationTarget
	case len(b.connections) > 0:
		return relationOtherCluster
	case len(b.clusters) == 1 && t.matches(b.clusters[0]):
		return relationTarget
	case len(b.clusters) > 0 && !slices.ContainsFunc(b.clusters, t.matches) &&
		!slices.ContainsFunc(b.clusters, t.mayMatch):
		return relationOtherCluster
	case !hasConnectionArguments(b.block) && !slices.ContainsFunc(b.block.overrides, hasConnectionArguments):
		return relationUnconfigured
	}
	return relationUnknown
}

func hasConnectionArguments(b *block) bool {
	isSet := func(name string) bool { return b.attributes[name].isSet() }
	return slices.ContainsFunc(connectionArguments, isSet) || b.syntax != nil && len(listConnectionItems(b.syntax)) > 0
}

// selectProviderBlocks returns the blocks to connect to the target. It never guesses, as a block that moves to
// another cluster would create its resources there.
func (a *Adoption) selectProviderBlocks(request Request, t target) ([]*providerBlock, error) {
	var selected, undecided []*providerBlock
	connectionName := getConnectionName(request.Options)
	for _, b := range a.providerBlocks {
		isEditable := slices.Contains(inClusterProviders, b.providerType)
		isListed := request.listsProvider(b.providerType)
		isConfirmed := isListed && b.alias == request.Options.Alias
		switch relation := b.classify(t, connectionName); {
		case relation == relationTarget && len(b.connections) > 0:
			selected = append(selected, b)
		case relation == relationTarget && (!isEditable || request.Providers != nil && !isListed):
			a.addWarning("%s: provider %s keeps its own connection, so a replacement will not restore its resources; "+
				"to change that, take its host and credentials from local.%s",
				b.block.formatPosition(), b.key, connectionName)
		case !isEditable:
		case relation == relationTarget || relation != relationOtherCluster && isConfirmed:
			selected = append(selected, b)
		case relation == relationOtherCluster && b.alias == request.Options.Alias && b.module.parent == nil &&
			(isListed || t.identity.name != "" && !b.isExternal()):
			return nil, newConflictError(request, b)
		case relation != relationOtherCluster:
			undecided = append(undecided, b)
		}
	}
	return a.decideProviderBlocks(request, t, selected, undecided)
}

// decideProviderBlocks handles the blocks whose arguments do not identify a cluster.
func (a *Adoption) decideProviderBlocks(
	request Request, t target, selected, undecided []*providerBlock,
) ([]*providerBlock, error) {
	selectedTypes := listProviderTypes(selected)
	var unconfirmed []*providerBlock
	for _, b := range undecided {
		switch {
		case request.Providers != nil || b.alias != request.Options.Alias ||
			slices.Contains(selectedTypes, b.providerType):
			a.addWarning("%s: provider %s is unchanged, as its arguments do not identify a cluster",
				b.block.formatPosition(), b.key)
		case b.classify(t, getConnectionName(request.Options)) == relationUnconfigured:
			selected = append(selected, b)
		default:
			unconfirmed = append(unconfirmed, b)
		}
	}
	if len(unconfirmed) == 0 {
		return selected, nil
	}
	formatCommand := func(blocks []*providerBlock) string {
		names := strings.Join(listProviderTypes(blocks), ",")
		if a.isHelm2(nil) {
			names = strings.Replace(names, "helm", "helm2", 1)
		}
		return request.FormatCommand("providers", names)
	}
	failure := newError("%s: the arguments of provider %s do not show that it connects to this cluster",
		unconfirmed[0].block.formatPosition(), unconfirmed[0].key).
		WithHint("if it does, run: %s", formatCommand(slices.Concat(selected, unconfirmed)))
	if len(selected) > 0 {
		return nil, failure.WithHint("if it does not, run: %s", formatCommand(selected))
	}
	return nil, failure.WithHint("if it does not, run: %s", request.FormatCommand("alias", "cluster"))
}

// isExternal reports whether the block connects to a cluster that no resource of the configuration manages.
func (b *providerBlock) isExternal() bool {
	return len(b.clusters) == 0 || b.clusters[0].isDataSource()
}

func newConflictError(request Request, b *providerBlock) *clierror.Error {
	failure := newError("%s: provider %s connects to another cluster", b.block.formatPosition(), b.key)
	if !b.isExternal() {
		failure = failure.WithHint("to select that cluster, run: %s",
			request.FormatCommand("resource", b.clusters[0].formatAddress()))
	}
	return failure.WithHint("to add providers for a second cluster, pass an unused --alias")
}

func listProviderTypes(blocks []*providerBlock) []string {
	var types []string
	for _, b := range blocks {
		if slices.Contains(inClusterProviders, b.providerType) && !slices.Contains(types, b.providerType) {
			types = append(types, b.providerType)
		}
	}
	slices.Sort(types)
	return types
}

func (r Request) listsProvider(providerType string) bool {
	return slices.Contains(r.Providers, providerType) || providerType == "helm" && slices.Contains(r.Providers, "helm2")
}
