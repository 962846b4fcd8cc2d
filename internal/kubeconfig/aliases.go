package kubeconfig

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"
)

const maxAliasNodes = 100_000

// aliasExpander counts what the aliases of one document have expanded to.
type aliasExpander struct{ nodeCount, byteCount int }

// expandAliases replaces aliases and merge keys with copies, so that editing one entry cannot change another.
// The Alias field of each replaced node is non-nil, which marks that the source text does not spell out its content.
func expandAliases(document *yaml.Node) error { return new(aliasExpander).expand(document) }

func (e *aliasExpander) expand(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		if err := e.count(node.Alias); err != nil {
			return err
		}
		expanded := copyValues(node.Alias)
		expanded.Alias, expanded.Line, expanded.Column = node.Alias, node.Line, node.Column
		*node = *expanded
		return nil
	}
	for _, child := range node.Content {
		if err := e.expand(child); err != nil {
			return err
		}
	}
	node.Anchor = ""
	if node.Kind == yaml.MappingNode && findKey(node, "<<") >= 0 {
		return applyMergeKeys(node)
	}
	return nil
}

// count adds the size of an anchor, which is already expanded unless it contains its own alias.
func (e *aliasExpander) count(node *yaml.Node) error {
	e.nodeCount++
	e.byteCount += len(node.Value) + len(node.Tag)
	if e.nodeCount > maxAliasNodes || e.byteCount > maxFileSize || node.Kind == yaml.AliasNode {
		return errors.New("its aliases expand past the limit of 100,000 values or 8 MiB")
	}
	for _, child := range node.Content {
		if err := e.count(child); err != nil {
			return err
		}
	}
	return nil
}

// applyMergeKeys follows kubectl, in which, unlike the standard, a merge overrides the keys before it.
func applyMergeKeys(mapping *yaml.Node) error {
	var pairs []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Tag != "!!merge" {
			pairs = append(pairs, pair...)
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range slices.Backward(sources) {
			if source.Kind != yaml.MappingNode {
				return errors.New("a merge key names something other than a mapping")
			}
			pairs = append(pairs, source.Content...)
		}
		mapping.Alias = pair[1]
	}
	lastIndex := map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		lastIndex[pairs[i].Value] = i
	}
	mapping.Content = nil
	for i := 0; i < len(pairs); i += 2 {
		if lastIndex[pairs[i].Value] == i {
			mapping.Content = append(mapping.Content, pairs[i], pairs[i+1])
		}
	}
	return nil
}

func containsAlias(node *yaml.Node) bool {
	return node.Alias != nil || slices.ContainsFunc(node.Content, containsAlias)
}
