package adopt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"doks-auth/internal/terraform/generate"
)

// addMissingProviders has the generated file configure each provider that is used and has no block.
func (a *Adoption) addMissingProviders(options *generate.Options, request Request, selected []*providerBlock) {
	root, implied, selectedTypes := a.root.module.directory, a.listImpliedProviders(), listProviderTypes(selected)
	for _, providerType := range []string{"kubernetes", "helm", "kubectl"} {
		key := formatProviderKey(providerType, options.Alias)
		isListed, hasOtherBlock := request.listsProvider(providerType), slices.Contains(selectedTypes, providerType)
		switch {
		case root.providers[key] != nil, request.Providers != nil && !isListed:
			continue
		case request.Providers == nil && !hasOtherBlock && a.mayUseProvider(key, request.Previous):
		case !implied[key] && (!isListed || hasOtherBlock):
			continue
		case hasOtherBlock && !isListed && !slices.Contains(request.Previous.providers, key):
			a.addWarning("provider %s has no block in the root module, so it still reads the KUBE_ variables; "+
				"if it is for this cluster, list it in --providers", key)
			continue
		}
		name := providerType
		if providerType == "helm" && a.isHelm2(request.Providers) {
			name = "helm2"
		}
		options.Providers = append(options.Providers, generate.Provider{Name: name})
		if _, isDeclared := root.requirements[providerType]; !isDeclared {
			options.Requirements = append(options.Requirements, a.findRequirement(name))
		}
	}
}

// mayUseProvider reports whether files that are not available may need the provider with that key. It relies on the
// previous generated file, or else assumes kubernetes and helm.
func (a *Adoption) mayUseProvider(key string, previous GeneratedFile) bool {
	switch {
	case !a.configuration.isEmpty() && len(a.configuration.uninstalledModules) == 0:
		return false
	case previous.Path != "":
		return slices.Contains(previous.providers, key)
	}
	return !strings.HasPrefix(key, "kubectl")
}

// listImpliedProviders returns the keys of the provider configurations that resources use and no block defines.
func (a *Adoption) listImpliedProviders() map[string]bool {
	keys := map[string]bool{}
	for _, m := range a.configuration.modules {
		for used := range m.directory.usedProviders {
			if _, key, b := m.resolveProvider(used); b == nil {
				keys[key] = true
			}
		}
	}
	return keys
}

// findRequirement prefers the source that a child module declares, as kubectl has several publishers.
func (a *Adoption) findRequirement(name string) generate.Requirement {
	result := generate.GetDefaultRequirement(name)
	for _, m := range a.configuration.modules {
		declared := m.directory.requirements[m.directory.getLocalName(result.Name)]
		if declared.source == "" {
			continue
		}
		if !strings.HasSuffix(strings.ToLower(declared.source), result.Source) {
			result.Version = declared.version
		}
		result.Source = declared.source
		break
	}
	return result
}

// belowVersion3 matches a version, or a constraint that has a clause which excludes 3.0.0 and later.
var belowVersion3 = regexp.MustCompile(`(^|,)\s*((~>|=|<=?)?\s*v?[0-2]\b|<\s*v?3(\.0)*\s*(,|$))`)

// isHelm2 reports whether the helm provider is below version 3, which changed its kubernetes block to an object.
func (a *Adoption) isHelm2(listedProviders []string) bool {
	if listedProviders != nil {
		return slices.Contains(listedProviders, "helm2")
	}
	if locked := a.configuration.lockedVersions["helm"]; locked != "" {
		return belowVersion3.MatchString(locked)
	}
	return slices.ContainsFunc(a.configuration.modules, func(m *module) bool {
		d := m.directory
		name := d.getLocalName("helm")
		block := cmp.Or(d.providers[name], &block{})
		return belowVersion3.MatchString(d.requirements[name].version) ||
			findNestedBlock(block.syntax, "kubernetes") != nil
	})
}
