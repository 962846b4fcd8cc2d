package kubeconfig

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"
)

// Item is a named cluster, context or user.
type Item[Fields any] struct {
	Name   string
	Fields Fields

	file *file
	node *yaml.Node
}

// File is the path of the file that defines the item.
func (it *Item[Fields]) File() string { return it.file.path }

// Section is the clusters, the contexts or the users of all files. As in kubectl, the first of a name wins.
type Section[Fields any] struct {
	config *Config
	key    string
	read   func(reader) Fields
	all    []*Item[Fields]
	byName map[string]*Item[Fields]
}

func newSection[Fields any](c *Config, key string, read func(reader) Fields) Section[Fields] {
	return Section[Fields]{config: c, key: key, read: read, byName: map[string]*Item[Fields]{}}
}

// Get returns nil if no file defines the name.
func (s *Section[Fields]) Get(name string) *Item[Fields] { return s.byName[name] }

// All returns the items in the files' order. A removal leaves an earlier result as it was.
func (s *Section[Fields]) All() []*Item[Fields] { return s.all }

func (s *Section[Fields]) indexFile(f *file) error {
	var typeErr error
	seen := map[string]bool{}
	for _, named := range (reader{f.root(), &typeErr}).getList(s.key + "s") {
		it := &Item[Fields]{Name: named.get("name").getString(), file: f, node: named.node}
		it.Fields = s.read(named.get(s.key))
		f.hasStaticCredentials = f.hasStaticCredentials || findStaticCredential(named.get(s.key)) != ""
		switch {
		case it.Name == "":
		case seen[it.Name]:
			return fmt.Errorf("it has two %ss named %q", s.key, it.Name)
		case s.byName[it.Name] == nil:
			s.all, s.byName[it.Name] = append(s.all, it), it
		}
		seen[it.Name] = true
	}
	return typeErr
}

// Ensure returns the item of that name, adding an empty one if there is none.
func (s *Section[Fields]) Ensure(name string) *Item[Fields] {
	if s.byName[name] == nil {
		node := &yaml.Node{Kind: yaml.MappingNode}
		s.addItem(&Item[Fields]{Name: name, file: s.config.findDefaultFile(), node: node})
	}
	return s.byName[name]
}

// Copy adds a copy of the item to its file, under a free name.
func (s *Section[Fields]) Copy(it *Item[Fields]) *Item[Fields] {
	clone := &Item[Fields]{Name: s.FindFreeName(it.Name), Fields: it.Fields, file: it.file, node: copyValues(it.node)}
	s.addItem(clone)
	return clone
}

// FindFreeName returns the name, with a number after it if it is taken.
func (s *Section[Fields]) FindFreeName(name string) string {
	free := name
	for n := 2; s.byName[free] != nil; n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

func (s *Section[Fields]) addItem(it *Item[Fields]) {
	it.file.beginEdit()
	it.file.changed = true
	setValue(it.node, "name", newString(it.Name))
	list := ensureCollection(it.file.root(), s.key+"s", yaml.SequenceNode)
	list.Content = append(list.Content, it.node)
	s.all, s.byName[it.Name] = append(s.all, it), it
}

// editFields calls change on the mapping of the item's fields, and reports whether any value changed.
func (s *Section[Fields]) editFields(it *Item[Fields], change func(fields *yaml.Node)) bool {
	it.file.beginEdit()
	before := copyValues(it.node)
	fields := ensureCollection(it.node, s.key, yaml.MappingNode)
	change(fields)
	it.Fields = s.read(reader{fields, new(error)})
	changed := !isEqual(before, it.node)
	it.file.changed = it.file.changed || changed
	return changed
}

// Remove removes the item, but not the comments above and below it, which may be about something else.
func (s *Section[Fields]) Remove(it *Item[Fields]) {
	it.file.beginEdit()
	it.file.changed = true
	removeListItem(it.file.root(), s.key+"s", it.node)
	s.all = slices.DeleteFunc(slices.Clone(s.all), func(other *Item[Fields]) bool { return other == it })
	delete(s.byName, it.Name)
	s.config.RecordChange(it.File(), "removed %s %s", s.key, it.Name)
}

// reader takes values from a tree as kubectl does: the last of a repeated key wins, which the YAML library would
// reject. A missing value reads as empty, and a value of the wrong type also sets typeErr.
type reader struct {
	node    *yaml.Node
	typeErr *error
}

func (r reader) hasKind(kind yaml.Kind) bool {
	if r.node == nil || r.node.Tag == "!!null" {
		return false
	}
	if r.node.Kind != kind {
		*r.typeErr = fmt.Errorf("it has a value of the wrong type near line %d", r.node.Line)
	}
	return r.node.Kind == kind
}

func (r reader) get(key string) reader {
	if r.hasKind(yaml.MappingNode) {
		return reader{getValue(r.node, key), r.typeErr}
	}
	return reader{nil, r.typeErr}
}

func (r reader) getString() string {
	if r.hasKind(yaml.ScalarNode) {
		return r.node.Value
	}
	return ""
}

func (r reader) getList(key string) []reader {
	var items []reader
	if list := r.get(key); list.hasKind(yaml.SequenceNode) {
		for _, node := range list.node.Content {
			items = append(items, reader{node, r.typeErr})
		}
	}
	return items
}
