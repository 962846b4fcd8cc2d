package adopt

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	maxFileSize = 16 << 20
	// maxNesting bounds the recursion of the HCL parser.
	maxNesting    = 2000
	byteOrderMark = "\uFEFF"
)

// sourceFile is a parsed configuration file.
type sourceFile struct {
	// path is relative to the root module.
	path string
	// content excludes the byte order mark. The ranges in body index into it.
	content          []byte
	hasByteOrderMark bool
	body             hcl.Body
	nativeBlocks     map[hcl.Body]*hclsyntax.Block
}

func readSourceFile(ctx context.Context, root, path string) (*sourceFile, error) {
	stored, err := fsutil.ReadFile(ctx, resolvePath(root, path), maxFileSize)
	if err != nil {
		return nil, newReadError(path, err)
	}
	content, hasByteOrderMark := bytes.CutPrefix(stored, []byte(byteOrderMark))
	if measureNesting(content) > maxNesting {
		return nil, newError("cannot read %s: its brackets are nested more than %d deep", path, maxNesting)
	}
	file := &sourceFile{path: path, content: content, hasByteOrderMark: hasByteOrderMark}
	var parsed *hcl.File
	var diagnostics hcl.Diagnostics
	if file.isJSON() {
		parsed, diagnostics = hcljson.Parse(content, path)
	} else {
		parsed, diagnostics = hclsyntax.ParseConfig(content, path, hcl.InitialPos)
	}
	if diagnostics.HasErrors() {
		return nil, newSyntaxError(path, diagnostics)
	}
	file.body = parsed.Body
	if native, ok := parsed.Body.(*hclsyntax.Body); ok {
		file.nativeBlocks = map[hcl.Body]*hclsyntax.Block{}
		for _, b := range native.Blocks {
			file.nativeBlocks[b.Body] = b
		}
	}
	return file, nil
}

func measureNesting(content []byte) int {
	depth, maxDepth := 0, 0
	for _, character := range content {
		switch character {
		case '(', '[', '{':
			depth++
			maxDepth = max(maxDepth, depth)
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return maxDepth
}

func (f *sourceFile) isJSON() bool { return strings.HasSuffix(f.path, ".json") }

func (f *sourceFile) listBlocks() (hcl.Blocks, error) {
	content, _, diagnostics := f.body.PartialContent(fileSchema)
	if diagnostics.HasErrors() {
		return nil, newSyntaxError(f.path, diagnostics)
	}
	return content.Blocks, nil
}

func (f *sourceFile) newBlock(parsed *hcl.Block) *block {
	b := &block{file: f, header: parsed.DefRange, labels: parsed.Labels, attributes: map[string]attribute{}}
	if !f.isJSON() {
		b.syntax = f.nativeBlocks[parsed.Body]
	}
	// JustAttributes reports nested blocks as an error, and still returns the attributes.
	attributes, _ := parsed.Body.JustAttributes()
	for name, a := range attributes {
		b.attributes[name] = attribute{file: f, expression: a.Expr}
	}
	return b
}

func formatPosition(r hcl.Range) string { return fmt.Sprintf("%s:%d", r.Filename, r.Start.Line) }

func newError(format string, args ...any) *clierror.Error {
	return clierror.New(clierror.InvalidInput, format, args...)
}

func newReadError(path string, err error) error {
	return newError("cannot read %s: %s", path, fsutil.DescribeError(err))
}

// newSyntaxError omits the diagnostic's detail, which can quote a secret.
func newSyntaxError(path string, diagnostics hcl.Diagnostics) error {
	if subject := diagnostics[0].Subject; subject != nil {
		path = formatPosition(*subject)
	}
	return newError("cannot parse %s: %s", path, diagnostics[0].Summary).
		WithHint("terraform validate shows the details")
}
