package adopt

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/generate"
)

// maxListedClusters bounds the hints of one error.
const maxListedClusters = 20

// target is the selected cluster. Its block is nil if only the flags describe it.
type target struct {
	cluster cluster
	// identity is set only for a cluster of another state.
	identity identity
}

func (t target) isManaged() bool { return t.cluster.block != nil && !t.cluster.isDataSource() }

func (t target) matches(c cluster) bool {
	if c.isDataSource() {
		return t.identity.name != "" && c.getIdentity() == t.identity
	}
	return t.isManaged() && c.formatAddress() == t.cluster.formatAddress()
}

// mayMatch reports whether only a plan could distinguish c from the target.
func (t target) mayMatch(c cluster) bool {
	if !c.isDataSource() {
		return t.isManaged() && c.hasPlaceholder() && c.formatBlockAddress() == t.cluster.formatBlockAddress()
	}
	name, otherName := t.identity.name, c.translateName()
	if t.isManaged() {
		name = t.cluster.translateName()
	}
	return name == otherName || parseExpression(name).getString() == "" || parseExpression(otherName).getString() == ""
}

func (a *Adoption) selectCluster(request Request) (target, error) {
	options := request.Options
	switch {
	case options.Resource != "":
		return a.selectByAddress(request)
	case options.ID != "":
		t := newTracer(a.managedByIdentity)
		t.traceAttributes(a.root, parseExpression(options.ID))
		if clusters := t.listClusters(); len(clusters) == 1 && !clusters[0].isDataSource() {
			return target{cluster: clusters[0]}, nil
		}
		return target{}, nil
	case options.NameFrom != "" || options.Selector.Name != "":
		return a.selectByName(request)
	}
	candidates := a.listCandidates()
	if len(candidates) == 0 {
		return target{}, newError("the configuration has no cluster resource, and no provider reads a cluster").
			WithHint("run this command in the root module").
			WithHint("for a DigitalOcean cluster of another state, run: %s", request.FormatCommand("", "NAME")).
			WithHint("for a cloud other than DigitalOcean, GKE and AKS, pass --id, --host, --ca and --login")
	}
	return selectOnly(request, candidates)
}

func (a *Adoption) selectByName(request Request) (target, error) {
	name := request.Options.NameFrom
	if name == "" {
		name = formatValue(cty.StringVal(request.Options.Selector.Name))
	}
	previous := request.Previous
	named := slices.DeleteFunc(a.listCandidates(), func(c cluster) bool {
		key := c.getIdentity()
		isOtherTeam := previous.isExternal && key.apiToken != previous.apiToken
		return key.resourceType != environment.DigitalOceanType || key.name != name || isOtherTeam
	})
	if len(named) > 0 {
		return selectOnly(request, named)
	}
	return target{identity: identity{environment.DigitalOceanType, name, previous.apiToken}}, nil
}

func (a *Adoption) selectByAddress(request Request) (target, error) {
	address := request.Options.Resource
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(address), "", hcl.InitialPos)
	if a.configuration.isEmpty() {
		return target{}, nil
	}
	if !diagnostics.HasErrors() {
		steps := parseSteps(traversal)
		if clusters := a.root.findClusters(steps); len(clusters) > 0 {
			return selectOnly(request, clusters)
		}
		if a.usesModuleOutputs(request.Options) {
			return target{}, nil
		}
	}
	failure := newError("--resource %q is not a cluster of this configuration", address)
	candidates := a.listCandidates()
	if len(candidates) == 0 {
		return target{}, failure.WithHint("there is no cluster resource; run this command in the root module")
	}
	nearest := slices.MinFunc(candidates, func(x, y cluster) int {
		return levenshtein.ComputeDistance(address, x.formatAddress()) -
			levenshtein.ComputeDistance(address, y.formatAddress())
	})
	return target{}, failure.
		WithHint("for the nearest address, run: %s", request.FormatCommand("resource", nearest.formatAddress()))
}

// usesModuleOutputs reports whether --resource is a module that gives the cluster's ID through an existing output.
func (a *Adoption) usesModuleOutputs(options generate.Options) bool {
	traversal, _ := hclsyntax.ParseTraversalAbs([]byte(options.Resource), "", hcl.InitialPos)
	if len(traversal) < 2 {
		return false
	}
	steps := parseSteps(traversal)
	if len(steps) != 2 || steps[0].name != "module" {
		return false
	}
	child := a.root.module.children[steps[1].name]
	return child != nil && (options.ID != "" || child.directory.outputs["id"] != nil ||
		slices.Contains(a.configuration.uninstalledModules, child))
}

// listCandidates returns the cluster resources, and each cluster of another state that a provider connects to.
func (a *Adoption) listCandidates() []cluster {
	byAddress, hasConcreteKey, isListed := map[string]cluster{}, map[string]bool{}, map[identity]bool{}
	for _, b := range a.providerBlocks {
		for _, c := range b.clusters {
			switch {
			case c.isDataSource():
				if key := c.getIdentity(); !isListed[key] {
					byAddress[c.formatAddress()], isListed[key] = c, key.name != ""
				}
			case !c.hasPlaceholder():
				byAddress[c.formatAddress()], hasConcreteKey[c.formatBlockAddress()] = c, true
			}
		}
	}
	for _, c := range a.managedClusters {
		if !c.hasPlaceholder() || !hasConcreteKey[c.formatBlockAddress()] {
			byAddress[c.formatAddress()] = c
		}
	}
	return slices.SortedFunc(maps.Values(byAddress), func(x, y cluster) int {
		return strings.Compare(x.formatAddress(), y.formatAddress())
	})
}

func selectOnly(request Request, clusters []cluster) (target, error) {
	c := clusters[0]
	switch {
	case len(clusters) > 1:
		return target{}, newAmbiguityError(request, clusters)
	case c.hasPlaceholder():
		return target{}, newError("%s: only a plan can evaluate the instance keys of %s",
			c.block.formatPosition(), c.formatBlockAddress()).
			WithHint("fill in the key, and run: %s", request.FormatCommand("resource", c.formatAddress()))
	case !c.isDataSource():
		return target{cluster: c}, nil
	case c.getType() != environment.DigitalOceanType:
		return target{}, newError("%s: %s reads a cluster of another state, which is supported only for DigitalOcean",
			c.block.formatPosition(), c.formatAddress()).
			WithHint("run this command in the configuration that manages the cluster")
	case c.translateName() == "":
		return target{}, newError("%s: the root module cannot evaluate the name of %s",
			c.block.formatPosition(), c.formatAddress()).
			WithHint("give the cluster's NAME, or --name-from with an expression of the root module")
	}
	return target{cluster: c, identity: c.getIdentity()}, nil
}

func newAmbiguityError(request Request, clusters []cluster) error {
	failure := newError("the configuration has %d clusters; select each with its own --alias", len(clusters))
	isUsed := map[string]bool{"this": true, "guard": true}
	for i, c := range clusters[:min(len(clusters), maxListedClusters)] {
		alias := suggestAlias(c)
		if isUsed[alias] || !hclsyntax.ValidIdentifier(alias) {
			alias = "cluster" + strconv.Itoa(i+1)
		}
		isUsed[alias] = true
		failure = failure.WithHint("run: %s", request.FormatCommand("resource", c.formatAddress(), "alias", alias))
	}
	return failure
}

// suggestAlias returns the part of the address that is most likely to differ between clusters.
func suggestAlias(c cluster) string {
	if _, key, ok := strings.Cut(c.formatAddress(), `["`); ok && !c.hasPlaceholder() {
		key, _, _ = strings.Cut(key, `"]`)
		return key
	}
	if callPath := c.instance.module.callPath; len(callPath) > 0 {
		return callPath[0]
	}
	return c.block.labels[1]
}
