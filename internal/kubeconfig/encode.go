package kubeconfig

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// encoding is the new content of a file.
type encoding struct {
	content []byte
	// dropsComments is set if a comment may be missing. The YAML library loses some in or near flow collections.
	dropsComments bool
}

// encode returns the first of three encodings that parses back to the edited tree: the source with only the edited
// lines replaced, the same with its aliases expanded, and the whole tree formatted anew.
func (f *file) encode() (encoding, error) {
	f.beginEdit()
	root := f.root()
	for _, pair := range [][2]string{{"kind", "Config"}, {"apiVersion", "v1"}} {
		if findKey(root, pair[0]) < 0 {
			root.Content = slices.Insert(root.Content, 0, newString(pair[0]), newString(pair[1]))
		}
	}
	for _, encodeDocument := range []func() (encoding, error){
		func() (encoding, error) { return patchSource(f.source, f.original, root, true) },
		func() (encoding, error) { return patchSource(f.source, f.original, root, false) },
		func() (encoding, error) {
			content, err := dumpNode(f.document)
			return encoding{content, countCommentMarks(content) < countCommentMarks(f.source)}, err
		},
	} {
		result, err := encodeDocument()
		if err != nil {
			continue
		}
		result.content = append(result.content, f.laterDocuments...)
		if len(result.content) > maxFileSize {
			return encoding{}, errors.New("it would grow past the limit of 8 MiB")
		}
		if reparsed := (file{stored: result.content}); reparsed.parse() == nil && isEqual(root, reparsed.root()) {
			return result, nil
		}
	}
	return encoding{}, errors.New("its YAML would have another meaning after a rewrite")
}

// countCommentMarks also counts those in values, which at worst causes a needless backup.
func countCommentMarks(text []byte) int { return bytes.Count(text, []byte("#")) }

// runeMarker is a private-use character. The YAML library escapes every character above U+FFFF, such as an emoji, so
// dumpNode passes each through it as runeMarker and six hexadecimal digits.
const runeMarker = '\uE000'

func dumpNode(node *yaml.Node) ([]byte, error) {
	// The encoder also strips the tags from the tree that it is given.
	node = cloneTree(node)
	maskRunes(node)
	masked, err := yaml.Dump(node, yaml.WithLineWidth(-1), yaml.WithQuotePreference(yaml.QuoteLegacy))
	if err != nil {
		return nil, err
	}
	parts := bytes.Split(masked, []byte(string(runeMarker)))
	for i, part := range parts[1:] {
		code, err := strconv.ParseInt(string(part[:min(6, len(part))]), 16, 32)
		if err != nil {
			return nil, err
		}
		parts[i+1] = append([]byte(string(rune(code))), part[min(6, len(part)):]...)
	}
	return bytes.Join(parts, nil), nil
}

func maskRunes(node *yaml.Node) {
	needsMask := func(r rune) bool { return r > 0xFFFF || r == runeMarker }
	for _, text := range []*string{&node.Value, &node.HeadComment, &node.LineComment, &node.FootComment} {
		if !strings.ContainsFunc(*text, needsMask) {
			continue
		}
		var masked strings.Builder
		for _, r := range *text {
			if needsMask(r) {
				fmt.Fprintf(&masked, "%c%06X", runeMarker, r)
			} else {
				masked.WriteRune(r)
			}
		}
		*text = masked.String()
	}
	for _, child := range node.Content {
		maskRunes(child)
	}
}
