package adopt

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxSubstitutions bounds the variables and locals that one translation expands, which also ends a cycle.
const maxSubstitutions = 100

// translateToRoot returns a one-line expression that has the same value in the root module as a has in m.
// It returns "" if there is none, as for a reference to a resource of a child module.
func (m *module) translateToRoot(a attribute) string {
	remaining := maxSubstitutions
	return m.substitute(a, &remaining)
}

func (m *module) substitute(a attribute, remaining *int) string {
	*remaining--
	if value, ok := a.getConstant(); ok && value.Type().IsPrimitiveType() {
		return formatValue(value)
	}
	if !a.isSet() || *remaining < 0 {
		return ""
	}
	if a.file.isJSON() {
		// A JSON string is also a valid quoted template, unless it escapes a quote inside an interpolation.
		return m.substitute(parseExpression(a.getText()), remaining)
	}
	if wrapper, ok := a.expression.(*hclsyntax.TemplateWrapExpr); ok {
		return m.substitute(attribute{a.file, wrapper.Wrapped}, remaining)
	}
	references := a.expression.Variables()
	slices.SortFunc(references, func(x, y hcl.Traversal) int {
		return x.SourceRange().Start.Byte - y.SourceRange().Start.Byte
	})
	var text strings.Builder
	offset := a.expression.Range().Start.Byte
	for _, reference := range references {
		switch root := reference.RootName(); {
		case root == "each" || root == "count":
			return ""
		case root == "terraform" || m.parent == nil:
			continue
		}
		definingModule, definition := m.findDefinition(parseSteps(reference))
		replacement := definingModule.substitute(definition, remaining)
		if replacement == "" {
			return ""
		}
		text.Write(a.file.content[offset:reference.SourceRange().Start.Byte])
		text.WriteString(parenthesize(replacement))
		offset = reference[1].SourceRange().End.Byte
	}
	text.Write(a.file.content[offset:a.expression.Range().End.Byte])
	return parseExpression(joinLines(text.String())).getText()
}

// findDefinition returns the expression of a local, or of a child module's variable, and the module that has it.
func (m *module) findDefinition(reference []step) (*module, attribute) {
	switch {
	case len(reference) < 2:
	case reference[0].name == "local":
		return m, m.directory.locals[reference[1].name]
	case reference[0].name == "var" && m.parent != nil:
		if argument := m.call.attributes[reference[1].name]; argument.isSet() {
			return m.parent, argument
		}
		if variable := m.directory.variables[reference[1].name]; variable != nil {
			return m, variable.attributes["default"]
		}
	}
	return m, attribute{}
}

// dereference follows an expression for as long as it is only the name of a local or a variable.
func (m *module) dereference(a attribute) attribute {
	for range maxSubstitutions {
		reference, ok := a.expression.(*hclsyntax.ScopeTraversalExpr)
		if !ok || len(reference.Traversal) != 2 {
			break
		}
		definingModule, definition := m.findDefinition(parseSteps(reference.Traversal))
		if !definition.isSet() {
			break
		}
		m, a = definingModule, definition
	}
	return a
}
