package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/generate"
)

const outputTemplate = `output %q {
  description = "The cluster, for the doks-auth guard in the root module."
  value       = %s
  sensitive   = true
}
`

// setClusterOptions sets the options by which the generated file refers to the target.
func (a *Adoption) setClusterOptions(options *generate.Options, t target) error {
	switch {
	case t.cluster.block == nil || options.ID != "" || a.usesModuleOutputs(*options):
		return nil
	case t.cluster.isDataSource():
		options.Resource, options.NameFrom = "", t.identity.name
		if constant := parseExpression(t.identity.name).getString(); constant != "" {
			options.Selector.Name, options.NameFrom = constant, ""
		}
		return nil
	case t.cluster.instance.parent == nil:
		options.Resource = t.cluster.formatAddress()
		return nil
	}
	options.Resource = ""
	outputName := getConnectionName(*options) + "_cluster"
	if !t.cluster.instance.module.isRemote {
		value := t.cluster.blockAddress + t.cluster.key
		if index, ok := parseIndex(t.cluster.key); ok {
			value = fmt.Sprintf("length(%s) > %s ? %s : null", t.cluster.blockAddress, index, value)
		}
		reference, err := a.exportValue(t.cluster.instance, outputName, value)
		options.Cluster, options.Type = reference, t.cluster.getType()
		return err
	}
	remote := t.cluster.instance
	for remote.parent.module.isRemote {
		remote = remote.parent
	}
	idOutput := findIDOutput(remote, t.cluster)
	if idOutput == "" {
		return newError("%s is not a local module, and has no output for the ID of %s",
			remote.module.formatAddress(), t.cluster.formatAddress()).
			WithHint("add an output for %s.id to its source, or use a local copy", t.cluster.blockAddress)
	}
	reference, err := formatOutputReference(remote, idOutput)
	if err != nil {
		return err
	}
	if t.cluster.getType() == environment.DigitalOceanType && options.Selector.Name == "" {
		options.NameFrom = cmp.Or(options.NameFrom, t.cluster.translateName())
	}
	options.ID, err = a.exportValue(remote.parent, outputName, reference)
	return err
}

// exportValue adds an output for value to the module of in and to each module above it. It returns the expression
// for value in the root module.
func (a *Adoption) exportValue(in *instance, outputName, value string) (string, error) {
	if in.parent == nil {
		return value, nil
	}
	d := in.module.directory
	if existing := d.outputs[outputName]; existing == nil {
		setNested(a.moduleBlocks, d, outputName, fmt.Sprintf(outputTemplate, outputName, value))
	} else if text := joinLines(existing.attributes["value"].getText()); text != value {
		return "", newError("%s: output %s is not the selected cluster", existing.formatPosition(), outputName).
			WithHint("delete that output, or pass another --alias")
	}
	reference, err := formatOutputReference(in, outputName)
	if err != nil {
		return "", err
	}
	return a.exportValue(in.parent, outputName, reference)
}

// formatOutputReference returns an expression of the parent module that is null while the instance does not exist.
// It repeats the count: length() would depend on every resource of the module, and try() on every attribute.
func formatOutputReference(in *instance, outputName string) (string, error) {
	reference := in.formatCall() + "." + outputName
	index, ok := parseIndex(in.key)
	if !ok {
		return reference, nil
	}
	count := in.module.call.attributes["count"]
	if _, isConstant := count.getConstant(); !isConstant && count.file.isJSON() {
		return "", newJSONError(in.module.call)
	}
	return fmt.Sprintf("(%s > %s ? %s : null)", parenthesize(joinLines(count.getText())), index, reference), nil
}

func parseIndex(key string) (index string, ok bool) {
	return strings.Trim(key, "[]"), key != "" && !strings.HasPrefix(key, `["`)
}

// findIDOutput returns the name of an output that is exactly the id attribute of c.
func findIDOutput(in *instance, c cluster) string {
	outputs := in.module.directory.outputs
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		value := in.module.dereference(outputs[name].attributes["value"])
		reference, ok := value.expression.(*hclsyntax.ScopeTraversalExpr)
		if !ok {
			continue
		}
		steps := parseSteps(reference.Traversal)
		if len(steps) != 3 {
			continue
		}
		isID := joinNames(steps) == c.blockAddress+".id" && steps[1].key == c.key
		if isID && in.module == c.instance.module {
			return name
		}
		for _, child := range in.listChildren(steps[1]) {
			if steps[0].name == "module" && findIDOutput(child, c) == steps[2].name {
				return name
			}
		}
	}
	return ""
}
