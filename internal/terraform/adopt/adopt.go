// Package adopt plans the edits that connect an existing Terraform configuration to the generated files.
package adopt

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/generate"
)

// moduleFileName is the file that gets a child module's new variables and outputs.
const moduleFileName = "doks-auth-module.tf"

// Request is what the flags specify for one cluster. Adoption detects what they omit.
type Request struct {
	Options generate.Options
	// Providers is the value of --providers, or nil.
	Providers []string
	// Previous is the generated file that the result replaces, if any.
	Previous GeneratedFile
	// FormatCommand returns the user's command line with these pairs of a flag name and a value, for hints.
	// The empty name stands for NAME.
	FormatCommand func(pairs ...string) string
}

// Result is what Adoption has detected for one cluster.
type Result struct {
	Options generate.Options
	// Address is the cluster's resource. It is empty for a cluster of another state, and if --id selects it.
	Address string
}

// Adoption accumulates the edits for one or more clusters.
type Adoption struct {
	// Warnings describe what the edits leave unchanged, although the user may expect otherwise.
	Warnings []string

	configuration     *Configuration
	root              *instance
	managedClusters   []cluster
	managedByIdentity map[identity][]cluster
	providerBlocks    []*providerBlock

	editor editor
	// callArguments has the new arguments of each module call, and moduleBlocks the new blocks of each directory.
	callArguments map[*block]map[string]string
	moduleBlocks  map[*directory]map[string]string
}

// NewAdoption indexes the clusters and provider blocks of c.
func NewAdoption(c *Configuration) *Adoption {
	a := &Adoption{
		configuration: c, root: newDefaultInstance(c.modules[0]), editor: editor{map[*sourceFile]map[int]edit{}},
		callArguments: map[*block]map[string]string{}, moduleBlocks: map[*directory]map[string]string{},
	}
	a.managedClusters = a.root.listManagedClusters()
	a.managedByIdentity = indexByIdentity(a.managedClusters)
	a.providerBlocks = a.traceProviderBlocks()
	return a
}

// AddCluster selects the cluster of request, and plans the edits that connect its providers.
func (a *Adoption) AddCluster(request Request) (Result, error) {
	result := Result{Options: request.Options}
	options := &result.Options
	if err := a.checkUninstalledModules(request.Options); err != nil {
		return result, err
	}
	target, err := a.selectCluster(request)
	if err != nil {
		return result, err
	}
	blocks, err := a.selectProviderBlocks(request, target)
	if err != nil {
		return result, err
	}
	if err := a.setClusterOptions(options, target); err != nil {
		return result, err
	}
	if target.isManaged() && request.Options.ID == "" {
		result.Address = target.cluster.formatAddress()
	}
	if err := a.setCredentialOptions(options, target, blocks, request.Previous); err != nil {
		return result, err
	}
	if err := a.editProviderBlocks(*options, blocks); err != nil {
		return result, err
	}
	a.addMissingProviders(options, request, blocks)
	return result, nil
}

// checkUninstalledModules fails if the cluster could be in a module that init has not downloaded.
func (a *Adoption) checkUninstalledModules(options generate.Options) error {
	for _, m := range a.configuration.uninstalledModules {
		problem := fmt.Sprintf("%s: %s is not installed, so its clusters and providers are unknown",
			m.call.formatPosition(), m.formatAddress())
		isDetecting := options.Resource+options.ID+options.NameFrom+options.Selector.Name == ""
		isInModule := strings.HasPrefix(options.Resource, "module.") && !a.usesModuleOutputs(options)
		if isDetecting || isInModule {
			return newError("%s", problem).WithHint("run: terraform get")
		}
		a.addWarning("%s; run terraform get, and then this command again", problem)
	}
	return nil
}

// ListChanges returns the changes to the user's files, sorted by path.
func (a *Adoption) ListChanges(ctx context.Context) ([]Change, error) {
	for call, arguments := range a.callArguments {
		body := getBraces(call.file, call.syntax)
		a.editor.replace(body, body.rewrite(nil, joinSortedValues(arguments, "\n")))
	}
	changes, err := a.editor.listChanges()
	if err != nil {
		return nil, err
	}
	for d, blocks := range a.moduleBlocks {
		change, err := NewChange(ctx, a.configuration.rootPath, filepath.Join(d.path, moduleFileName), nil)
		if err != nil {
			return nil, err
		}
		text := joinSortedValues(blocks, "\n")
		if len(change.Before) > 0 {
			text = strings.ReplaceAll("\n"+text, "\n", detectNewline(change.Before))
		}
		change.After = slices.Concat(change.Before, []byte(text))
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(x, y Change) int { return strings.Compare(x.Path, y.Path) })
	return changes, nil
}

func (a *Adoption) addWarning(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(a.Warnings, warning) {
		a.Warnings = append(a.Warnings, warning)
	}
}

func joinSortedValues(values map[string]string, separator string) string {
	var sorted []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		sorted = append(sorted, values[key])
	}
	return strings.Join(sorted, separator)
}

func setNested[K comparable](outer map[K]map[string]string, key K, name, value string) {
	if outer[key] == nil {
		outer[key] = map[string]string{}
	}
	outer[key][name] = value
}

// getConnectionName returns the name of the generated local, and of the variable that passes it to a module.
func getConnectionName(options generate.Options) string {
	return environment.Names{Alias: options.Alias}.Prefix()
}
