package generate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// attribute is a name and an HCL expression.
type attribute struct{ Name, Value string }

func quoteString(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// formatList returns an HCL list of strings, or "" for an empty one.
func formatList(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quoteString(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func formatObject(attributes []attribute) string {
	var text strings.Builder
	for _, a := range attributes {
		text.WriteString(a.Name + " = " + a.Value + "\n")
	}
	return "{\n" + text.String() + "}"
}

// isExpression reports whether text is one expression with no comment, which cannot affect the text around it.
func isExpression(text string) bool {
	_, diagnostics := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
	return !diagnostics.HasErrors() &&
		!slices.ContainsFunc(tokens, func(token hclsyntax.Token) bool { return token.Type == hclsyntax.TokenComment })
}
