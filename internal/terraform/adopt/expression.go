package adopt

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// attribute is an expression and the file that holds it. The zero value is an attribute that is not set.
type attribute struct {
	file       *sourceFile
	expression hcl.Expression
}

func (a attribute) isSet() bool { return a.expression != nil }

func (a attribute) getText() string {
	if !a.isSet() {
		return ""
	}
	return string(a.expression.Range().SliceBytes(a.file.content))
}

// getConstant returns the value of an expression that has no references or function calls.
func (a attribute) getConstant() (cty.Value, bool) {
	if !a.isSet() {
		return cty.NilVal, false
	}
	// A non-nil context makes a JSON string a template, as it is for Terraform.
	value, diagnostics := a.expression.Value(&hcl.EvalContext{})
	return value, !diagnostics.HasErrors() && value.IsWhollyKnown() && !value.IsNull()
}

// getString returns "" unless the expression is a constant string.
func (a attribute) getString() string {
	if value, ok := a.getConstant(); ok && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}

// getFields returns the fields of an object constructor by their constant keys.
func (a attribute) getFields() map[string]attribute {
	fields := map[string]attribute{}
	if !a.isSet() {
		return fields
	}
	pairs, _ := hcl.ExprMap(a.expression)
	for _, pair := range pairs {
		fields[getFieldName(pair.Key)] = attribute{file: a.file, expression: pair.Value}
	}
	return fields
}

// getFieldName returns "" for a computed key.
func getFieldName(key hcl.Expression) string {
	a := attribute{expression: key}
	return cmp.Or(a.getProviderReference(), a.getString())
}

// getProviderReference returns NAME or NAME.ALIAS for a static reference, and "" for any other expression.
func (a attribute) getProviderReference() string {
	if !a.isSet() {
		return ""
	}
	traversal, diagnostics := hcl.AbsTraversalForExpr(a.expression)
	if diagnostics.HasErrors() {
		return ""
	}
	return joinNames(parseSteps(traversal))
}

// step is one name of a reference. key is its index as written in an address, such as [0] or ["blue"].
type step struct{ name, key string }

func parseSteps(traversal hcl.Traversal) []step {
	var steps []step
	for _, traverser := range traversal {
		switch traverser := traverser.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, step{name: traverser.Name})
		case hcl.TraverseAttr:
			steps = append(steps, step{name: traverser.Name})
		case hcl.TraverseIndex:
			steps[len(steps)-1].key += formatKey(traverser.Key)
		}
	}
	return steps
}

func joinNames(steps []step) string {
	names := make([]string, len(steps))
	for i, s := range steps {
		names[i] = s.name
	}
	return strings.Join(names, ".")
}

func formatKey(key cty.Value) string { return "[" + formatValue(key) + "]" }

func formatValue(value cty.Value) string { return string(hclwrite.TokensForValue(value).Bytes()) }

// parseExpression parses text from a flag or from translateToRoot. The result is not set if text is invalid.
func parseExpression(text string) attribute {
	expression, diagnostics := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return attribute{}
	}
	return attribute{file: &sourceFile{content: []byte(text)}, expression: expression}
}

// parenthesize makes text safe to use as an operand.
func parenthesize(text string) string {
	switch parseExpression(text).expression.(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		return "(" + text + ")"
	}
	return text
}

// joinLines puts an expression on one line, without its comments.
func joinLines(text string) string {
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
	var line strings.Builder
	previousEnd := 0
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment {
			continue
		}
		if token.Range.Start.Byte > previousEnd {
			line.WriteByte(' ')
		}
		line.Write(token.Bytes)
		previousEnd = token.Range.End.Byte
	}
	return strings.TrimSpace(line.String())
}
