package kubeconfig

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v4"
)

// element is a pair of a mapping or, with a nil key, an item of a sequence.
type element struct{ key, value *yaml.Node }

func listElements(collection *yaml.Node) []element {
	var elements []element
	if collection.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(collection.Content, 2) {
			elements = append(elements, element{pair[0], pair[1]})
		}
		return elements
	}
	for _, item := range collection.Content {
		elements = append(elements, element{value: item})
	}
	return elements
}

// layout is a file's indentation, in columns.
type layout struct {
	mapping  int // from a key to the keys below it
	sequence int // from a key to the dashes below it
	item     int // from a dash to its item
}

var kubectlLayout = layout{mapping: 2, sequence: 0, item: 2}

// detectLayout measures the first list of named items in root, as new items should look like those.
func detectLayout(root *yaml.Node) layout {
	result := kubectlLayout
	for _, list := range listElements(root) {
		if list.value.Kind != yaml.SequenceNode || !isBlockCollection(list.value) {
			continue
		}
		item := list.value.Content[0]
		// The column of a node with an anchor is the anchor's.
		if list.value.Line == list.key.Line || item.Line != list.value.Line {
			continue
		}
		result.sequence = max(0, list.value.Column-list.key.Column)
		result.item = max(2, item.Column-list.value.Column)
		for _, field := range listElements(item) {
			if field.key != nil && field.value.Kind == yaml.MappingNode && field.value.Line > field.key.Line {
				result.mapping = max(1, field.value.Column-field.key.Column)
				return result
			}
		}
	}
	return result
}

// formatElement returns the lines of e, starting at column 0.
func (l layout) formatElement(e element) ([]byte, error) {
	if l == kubectlLayout || !isBlockCollection(e.value) || e.value.Style&yaml.TaggedStyle != 0 {
		return dumpElement(e)
	}
	var body []byte
	for _, child := range listElements(e.value) {
		lines, err := l.formatElement(child)
		if err != nil {
			return nil, err
		}
		body = append(body, lines...)
	}
	if e.key == nil {
		body = indentLines(body, l.item)
		body[0] = '-'
		return body, nil
	}
	header, err := dumpElement(element{e.key, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}})
	if e.value.Kind == yaml.SequenceNode {
		return append(header, indentLines(body, l.sequence)...), err
	}
	return append(header, indentLines(body, l.mapping)...), err
}

// dumpElement formats e in kubectlLayout.
func dumpElement(e element) ([]byte, error) {
	collection := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{e.value}}
	if e.key != nil {
		collection = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{e.key, e.value}}
	}
	return dumpNode(collection)
}

func indentLines(text []byte, width int) []byte {
	var indented []byte
	indent := bytes.Repeat([]byte(" "), width)
	for line := range bytes.Lines(text) {
		if line[0] != '\n' {
			indented = append(indented, indent...)
		}
		indented = append(indented, line...)
	}
	return indented
}
