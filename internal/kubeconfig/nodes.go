package kubeconfig

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// A kubeconfig is edited as a YAML tree: client-go's clientcmd would drop its comments, order and unknown fields.

// findKey returns the index in mapping.Content of the last occurrence of key, which kubectl reads, or -1.
func findKey(mapping *yaml.Node, key string) int {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func getValue(mapping *yaml.Node, key string) *yaml.Node {
	if i := findKey(mapping, key); i >= 0 {
		return mapping.Content[i+1]
	}
	return nil
}

func isEmpty(node *yaml.Node) bool {
	return node == nil || node.Tag == "!!null" || node.Value == "" && len(node.Content) == 0
}

func isBlockCollection(node *yaml.Node) bool {
	return len(node.Content) > 0 && node.Style&yaml.FlowStyle == 0
}

// ensureCollection returns the collection under key, creating it in block style if it is missing, null or empty.
func ensureCollection(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	if node := getValue(mapping, key); isEmpty(node) || node.Kind != kind {
		setValue(mapping, key, &yaml.Node{Kind: kind})
	}
	return getValue(mapping, key)
}

// setValue keeps the line comment of the value that it replaces, and the value itself if it is an equal scalar.
func setValue(mapping *yaml.Node, key string, value *yaml.Node) {
	i := findKey(mapping, key)
	if i < 0 {
		mapping.Content = append(mapping.Content, newString(key), value)
		return
	}
	keyNode, old := mapping.Content[i], mapping.Content[i+1]
	if value.Kind == yaml.ScalarNode && isEqual(old, value) {
		return
	}
	// The encoder takes a line comment from the key only if the value is a block collection.
	keyNode.LineComment = cmp.Or(old.LineComment, keyNode.LineComment)
	if value.Kind == yaml.ScalarNode || value.Style == yaml.FlowStyle {
		keyNode.LineComment, value.LineComment = "", keyNode.LineComment
	}
	mapping.Content[i+1] = value
}

// setList reuses the nodes of the items that remain, so that they keep their text and comments.
func setList(mapping *yaml.Node, key string, items []*yaml.Node) {
	old := getValue(mapping, key)
	switch {
	case isEmpty(old) && len(items) == 0:
	case len(items) == 0:
		setValue(mapping, key, newEmptyList())
	case isEmpty(old):
		setValue(mapping, key, &yaml.Node{Kind: yaml.SequenceNode, Content: items})
	default:
		for i, item := range items {
			if j := slices.IndexFunc(old.Content, func(kept *yaml.Node) bool { return isEqual(kept, item) }); j >= 0 {
				items[i] = old.Content[j]
				old.Content = slices.Delete(old.Content, j, j+1)
			}
		}
		old.Content = items
	}
}

func removeListItem(mapping *yaml.Node, key string, item *yaml.Node) {
	list := getValue(mapping, key)
	list.Content = slices.DeleteFunc(list.Content, func(other *yaml.Node) bool { return other == item })
	if len(list.Content) == 0 {
		setValue(mapping, key, newEmptyList())
	}
}

func deleteKeys(mapping *yaml.Node, keys ...string) {
	var kept []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !slices.Contains(keys, pair[0].Value) {
			kept = append(kept, pair...)
		}
	}
	mapping.Content = kept
}

func newEmptyList() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle} }

// newString quotes a value that kubectl, which reads YAML 1.1, would not read as a string.
func newString(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if needsQuotes(value) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// needsQuotes covers only what the encoder, which follows YAML 1.2, would not quote by itself.
func needsQuotes(value string) bool {
	return value == "" || '0' <= value[0] && value[0] <= '9' ||
		slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "<<", "="}, strings.ToLower(value)) ||
		strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) })
}

// cloneTree copies a tree with its comments and positions.
func cloneTree(node *yaml.Node) *yaml.Node {
	clone := *node
	clone.Content = slices.Clone(node.Content)
	for i, child := range clone.Content {
		clone.Content[i] = cloneTree(child)
	}
	return &clone
}

// copyValues copies a tree without its comments and columns, so the copy is not taken for the source text.
func copyValues(node *yaml.Node) *yaml.Node {
	clone := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	for _, child := range node.Content {
		clone.Content = append(clone.Content, copyValues(child))
	}
	return clone
}

// isEqual compares types and values, and ignores styles and comments.
func isEqual(a, b *yaml.Node) bool {
	return a.Value == b.Value && a.ShortTag() == b.ShortTag() && slices.EqualFunc(a.Content, b.Content, isEqual)
}

func exceedsDepth(node *yaml.Node, limit int) bool {
	return limit < 0 || slices.ContainsFunc(node.Content, func(child *yaml.Node) bool {
		return exceedsDepth(child, limit-1)
	})
}

// spellOutNulls writes out each null in a flow collection, which the encoder would turn into an empty string.
func spellOutNulls(node *yaml.Node, isInFlow bool) {
	if isInFlow && node.Tag == "!!null" && node.Value == "" {
		node.Value = "null"
	}
	for _, child := range node.Content {
		spellOutNulls(child, isInFlow || node.Style&yaml.FlowStyle != 0)
	}
}

// convertToBlockStyle turns JSON into the YAML that kubectl would write for it. No source position remains valid.
func convertToBlockStyle(node *yaml.Node) {
	node.Column = 0
	if node.Kind != yaml.ScalarNode || !needsQuotes(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		convertToBlockStyle(child)
	}
}
