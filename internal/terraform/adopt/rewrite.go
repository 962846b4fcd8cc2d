package adopt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"doks-auth/internal/terraform/generate"
)

const variableTemplate = `variable %q {
  description = "The connection to the cluster, from the file that doks-auth generated in the root module."
  type        = any
  ephemeral   = true
}
`

// editProviderBlocks edits each block where it is, so that its other settings keep their scope and the state keeps
// its provider addresses.
func (a *Adoption) editProviderBlocks(options generate.Options, blocks []*providerBlock) error {
	connectionName := getConnectionName(options)
	receivers := map[*module]bool{}
	for _, b := range blocks {
		connection := "local." + connectionName
		if b.module.parent != nil {
			connection = "var." + connectionName
		}
		if len(b.connections) == 0 {
			if err := validateEditable(b); err != nil {
				return err
			}
			a.editProviderBlock(options, b, connection)
			a.warnAboutDataSources(b)
		}
		if len(b.connections) == 0 || b.module.directory.variables[connectionName] != nil {
			for m := b.module; m.parent != nil; m = m.parent {
				receivers[m] = true
			}
		}
	}
	return a.passConnection(connectionName, receivers)
}

func validateEditable(b *providerBlock) error {
	if b.module.isRemote {
		return newError("%s: %s configures provider %s, and is not a local module that can be edited",
			b.block.formatPosition(), b.module.formatAddress(), b.key).
			WithHint("delete that provider block in the module's source, so that it inherits the root module's").
			WithHint("or copy the module into this repository, and set its source to the local path")
	}
	if b.block.syntax == nil {
		return newJSONError(b.block)
	}
	if index := slices.IndexFunc(b.block.overrides, hasConnectionArguments); index >= 0 {
		return newError("%s overrides the connection of provider %s", b.block.overrides[index].formatPosition(), b.key).
			WithHint("move those arguments to %s, or delete them", b.block.formatPosition())
	}
	return nil
}

func newJSONError(b *block) error {
	return newError("%s: cannot edit a block in JSON syntax", b.formatPosition()).
		WithHint("move that block to a .tf file")
}

func (a *Adoption) editProviderBlock(options generate.Options, b *providerBlock, connection string) {
	syntax, name := b.block.syntax, b.providerType
	nested, object := findNestedBlock(syntax, "kubernetes"), b.block.attributes["kubernetes"]
	if name == "helm" && nested != nil {
		syntax, name = nested, "helm2"
	}
	inserted := options.FormatConnectionArguments(name, connection)
	switch {
	case name != "helm":
	case object.isSet():
		if a.mergeHelmSettings(b, connection) {
			return
		}
	case a.isHelm2(nil):
		inserted = "kubernetes {\n" + options.FormatConnectionArguments("helm2", connection) + "\n}"
	}
	removed := listConnectionItems(syntax)
	if setting := syntax.Body.Attributes["load_config_file"]; setting != nil && name == "kubectl" {
		removed = append(removed, setting.SrcRange)
	}
	body := getBraces(b.block.file, syntax)
	a.editor.replace(body, body.rewrite(removed, string(hclwrite.Format([]byte(inserted)))))
}

func listConnectionItems(b *hclsyntax.Block) []hcl.Range {
	var ranges []hcl.Range
	for name, a := range b.Body.Attributes {
		if slices.Contains(connectionArguments, name) {
			ranges = append(ranges, a.SrcRange)
		}
	}
	for _, nested := range b.Body.Blocks {
		name := nested.Type
		if name == "dynamic" && len(nested.Labels) == 1 {
			name = nested.Labels[0]
		}
		if slices.Contains(connectionArguments, name) {
			ranges = append(ranges, nested.Range())
		}
	}
	return ranges
}

// mergeHelmSettings keeps the fields of helm 3's kubernetes object that are not part of the connection, such as
// proxy_url. It reports whether there are any.
func (a *Adoption) mergeHelmSettings(b *providerBlock, connection string) bool {
	object := b.block.attributes["kubernetes"]
	definition := b.module.dereference(object)
	settings := definition.getFields()
	maps.DeleteFunc(settings, func(name string, _ attribute) bool { return slices.Contains(connectionArguments, name) })
	if len(settings) == 0 {
		return false
	}
	span := braces{object.file, object.expression.Range().Start.Byte, object.expression.Range().End.Byte}
	var kept string
	if constructor, ok := object.expression.(*hclsyntax.ObjectConsExpr); ok {
		var removed []hcl.Range
		for _, item := range constructor.Items {
			if !settings[getFieldName(item.KeyExpr)].isSet() {
				removed = append(removed, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
			}
		}
		kept = span.rewrite(removed, "")
	} else {
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			fields = append(fields, name+" = "+object.getText()+"."+name)
		}
		kept = "{ " + strings.Join(fields, ", ") + " }"
	}
	a.editor.replace(span, "merge("+connection+", "+kept+")")
	return true
}

// passConnection gives each of the receivers an ephemeral variable, and its call the argument for it.
func (a *Adoption) passConnection(name string, receivers map[*module]bool) error {
	receiverByDirectory := map[*directory]*module{}
	for m := range receivers {
		receiverByDirectory[m.directory] = m
	}
	for _, m := range a.configuration.modules[1:] {
		if receiverByDirectory[m.directory] == nil || m.call.attributes[name].isSet() {
			continue
		}
		if !receivers[m] {
			return newError("%s: %s shares its provider blocks in %s with a call for another cluster",
				m.call.formatPosition(), m.formatAddress(), m.directory.path).
				WithHint("move those blocks to the root module, and pass them with the providers argument of each call")
		}
		if m.call.syntax == nil {
			return newJSONError(m.call)
		}
		value := "var." + name
		if m.parent.parent == nil {
			value = "local." + name
		}
		setNested(a.callArguments, m.call, name, name+" = "+value)
		if m.directory.variables[name] == nil {
			setNested(a.moduleBlocks, m.directory, name, fmt.Sprintf(variableTemplate, name))
			if strings.HasPrefix(m.directory.path, "..") {
				a.addWarning("%s now requires the variable %s; run this command in each root module that calls it",
					m.directory.path, name)
			}
		}
	}
	return nil
}

// warnAboutDataSources names the data sources that gave b a token. They stay, as other blocks may read them.
func (a *Adoption) warnAboutDataSources(b *providerBlock) {
	if token := b.arguments["token"]; token.isSet() {
		for _, reference := range token.expression.Variables() {
			if steps := parseSteps(reference); steps[0].name == "data" && len(steps) > 2 {
				a.addWarning("%s: %s still stores a token in the state; delete it if nothing else reads it",
					b.block.file.path, joinNames(steps[:3]))
			}
		}
	}
}
