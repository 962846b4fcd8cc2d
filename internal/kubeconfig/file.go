package kubeconfig

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v4"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	maxFileSize = 8 << 20
	maxDepth    = 64
)

// file is one kubeconfig file.
type file struct {
	path   string
	exists bool
	stored []byte // as on disk

	source         []byte // the first document, as UTF-8 with LF
	laterDocuments []byte // kubectl never reads these
	document       *yaml.Node
	// original is a copy of the root from before the first edit, or nil until then.
	original *yaml.Node
	changed  bool

	currentContext       string
	hasStaticCredentials bool
}

func (f *file) root() *yaml.Node { return f.document.Content[0] }

// readFile treats a missing file as empty.
func readFile(ctx context.Context, path string) (*file, error) {
	f := &file{path: path}
	err := retryWhileOpen(func() (err error) {
		f.stored, err = fsutil.ReadFile(ctx, path, maxFileSize)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.exists = err == nil
	return f, nil
}

// reread returns the file's present content, unparsed. A pipe can be read only once, so it keeps its content.
func (f *file) reread(ctx context.Context) (*file, error) {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return &file{path: f.path, exists: f.exists, stored: f.stored}, nil
	}
	return readFile(ctx, f.path)
}

func (f *file) isOutdated(ctx context.Context) bool {
	current, err := f.reread(ctx)
	return err != nil || current.exists != f.exists || !bytes.Equal(current.stored, f.stored)
}

func newReadError(path string, err error) error {
	failure := clierror.New(clierror.InvalidInput, "cannot read the kubeconfig %s: %s", path, fsutil.DescribeError(err))
	if hasOldContentCopy(path) {
		return failure.WithHint("a write was interrupted; to restore the file from before it, run: cat %s > %s",
			shellescape.Quote(path+oldContentSuffix), shellescape.Quote(path))
	}
	return failure.WithHint("it was left untouched; correct it, or name another file with --kubeconfig")
}

func (f *file) parse() error {
	content, err := fsutil.DecodeText(f.stored)
	if err != nil {
		return err
	}
	f.source, f.laterDocuments = cutFirstDocument(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	f.document = new(yaml.Node)
	if err := yaml.Unmarshal(f.source, f.document); err != nil {
		return errors.New("it is not valid YAML" + fsutil.FormatYAMLPosition(err))
	}
	if len(f.document.Content) == 0 || f.root().Tag == "!!null" {
		f.document = &yaml.Node{
			Kind:        yaml.DocumentNode,
			HeadComment: extractComments(f.source),
			Content:     []*yaml.Node{{Kind: yaml.MappingNode}},
		}
	}
	if err := expandAliases(f.document); err != nil {
		return err
	}
	if exceedsDepth(f.root(), maxDepth) {
		return errors.New("it is nested deeper than the limit of 64 levels")
	}
	if f.root().Style == yaml.FlowStyle {
		convertToBlockStyle(f.root())
	}
	spellOutNulls(f.root(), false)
	root := reader{f.root(), &err}
	if kind := root.get("kind").getString(); kind != "" && kind != "Config" {
		return errors.New("its kind is not Config")
	}
	f.currentContext = root.get("current-context").getString()
	return err
}

// extractComments returns the comment lines of a document that has no values.
func extractComments(source []byte) string {
	var comments [][]byte
	for line := range bytes.Lines(source) {
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("#")) {
			comments = append(comments, line)
		}
	}
	return string(bytes.Join(comments, []byte("\n")))
}

// cutFirstDocument cuts at the marker that ends the first document. No YAML value can contain such a line.
func cutFirstDocument(content []byte) (first, later []byte) {
	offset, hasStarted := 0, false
	for line := range bytes.Lines(content) {
		isMarker := bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))
		if hasStarted && isMarker && (len(line) == 3 || unicode.IsSpace(rune(line[3]))) {
			break
		}
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 && trimmed[0] != '#' && trimmed[0] != '%' {
			hasStarted = true
		}
		offset += len(line)
	}
	return content[:offset], content[offset:]
}

// beginEdit must precede every modification of the tree.
func (f *file) beginEdit() {
	if f.original == nil {
		f.original = cloneTree(f.root())
	}
}

func (f *file) setCurrentContext(name string) {
	f.beginEdit()
	f.changed, f.currentContext = true, name
	setValue(f.root(), "current-context", newString(name))
}
