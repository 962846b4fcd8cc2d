package adopt

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// directory indexes the configuration files of one module, with override files merged in.
type directory struct {
	// path is relative to the root module.
	path string
	// clusters and localFiles are keyed by address: TYPE.NAME or data.TYPE.NAME.
	clusters, localFiles map[string]*block
	// providers is keyed by NAME or NAME.ALIAS.
	providers                 map[string]*block
	calls, outputs, variables map[string]*block
	locals                    map[string]attribute
	requirements              map[string]requirement
	// usedProviders has the key of each provider configuration that a resource or data source selects.
	usedProviders  map[string]bool
	generatedFiles []GeneratedFile
}

// block is a top-level block. Its attributes include those of its overrides.
type block struct {
	file       *sourceFile
	header     hcl.Range
	labels     []string
	attributes map[string]attribute
	// syntax is nil in a JSON file.
	syntax    *hclsyntax.Block
	overrides []*block
}

// requirement is an entry of required_providers.
type requirement struct{ source, version string }

// GeneratedFile is a file of the root module that doks-auth terraform wrote.
type GeneratedFile struct {
	Path string
	// Command is the command line in the file's header.
	Command string
	// providers has the key of each provider block in the file.
	providers []string
	// apiToken is the expression of the api_token setting, if any.
	apiToken string
	// isExternal is set if the file is for a cluster of another state.
	isExternal bool
}

const generatedHeader = "# Written by: "

// IsGenerated reports whether content starts with the header that doks-auth terraform writes.
func IsGenerated(content []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(content, []byte(byteOrderMark)), []byte(generatedHeader+"doks-auth "))
}

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "locals"},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
}}

func newDirectory(path string) *directory {
	return &directory{
		path: path, clusters: map[string]*block{}, localFiles: map[string]*block{}, providers: map[string]*block{},
		calls: map[string]*block{}, outputs: map[string]*block{}, variables: map[string]*block{},
		locals: map[string]attribute{}, requirements: map[string]requirement{}, usedProviders: map[string]bool{},
	}
}

func readDirectory(ctx context.Context, root, path string) (*directory, error) {
	names, err := listConfigurationFiles(root, path)
	if err != nil {
		return nil, err
	}
	d, exists := newDirectory(path), map[string]bool{}
	for _, name := range names {
		exists[name] = true
	}
	for _, name := range names {
		file, err := readSourceFile(ctx, root, filepath.Join(path, name))
		if err != nil {
			return nil, err
		}
		stem, extension := splitExtension(name)
		tofuName := stem + strings.Replace(extension, ".tf", ".tofu", 1)
		switch {
		case tofuName != name && exists[tofuName]:
			err = rejectShadowedBlocks(file, tofuName)
		case IsGenerated(file.content) && path == ".":
			if !isOverrideFile(stem) {
				err = d.addGeneratedFile(file)
			}
		default:
			err = d.addFile(file)
		}
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// listConfigurationFiles returns the file names in the order in which Terraform merges them.
func listConfigurationFiles(root, path string) ([]string, error) {
	entries, err := os.ReadDir(resolvePath(root, path))
	if err != nil {
		return nil, newReadError(path, err)
	}
	var primaries, overrides []string
	for _, entry := range entries {
		stem, extension := splitExtension(entry.Name())
		switch {
		case entry.IsDir() || extension == "" || strings.HasPrefix(entry.Name(), "."):
		case isOverrideFile(stem):
			overrides = append(overrides, entry.Name())
		default:
			primaries = append(primaries, entry.Name())
		}
	}
	return append(primaries, overrides...), nil
}

func isOverrideFile(stem string) bool {
	return stem == "override" || strings.HasSuffix(stem, "_override")
}

func splitExtension(name string) (stem, extension string) {
	for _, extension := range []string{".tf", ".tofu", ".tf.json", ".tofu.json"} {
		if stem, ok := strings.CutSuffix(name, extension); ok {
			return stem, extension
		}
	}
	return name, ""
}

// rejectShadowedBlocks fails if the edits would depend on whether Terraform or OpenTofu reads the module.
func rejectShadowedBlocks(file *sourceFile, tofuName string) error {
	content, _, _ := file.body.PartialContent(fileSchema)
	for _, b := range content.Blocks {
		isProvider := b.Type == "provider" && slices.Contains(inClusterProviders, b.Labels[0])
		if isProvider || b.Type == "module" || len(b.Labels) == 2 && environment.IsClusterType(b.Labels[0]) {
			return newError("%s has a %s block, and OpenTofu reads %s instead of that file",
				file.path, b.Type, tofuName).WithHint("move the block to a .tf file that both tools read")
		}
	}
	return nil
}

func (d *directory) addGeneratedFile(file *sourceFile) error {
	blocks, err := file.listBlocks()
	if err != nil {
		return err
	}
	firstLine, _, _ := strings.Cut(string(file.content), "\n")
	generated := GeneratedFile{Path: file.path, Command: strings.TrimSpace(firstLine[len(generatedHeader):])}
	for _, b := range blocks {
		if b.Type == "provider" {
			generated.providers = append(generated.providers, file.newBlock(b).getProviderKey())
		}
		if b.Type == "locals" {
			for _, local := range file.newBlock(b).attributes {
				if settings := local.getFields(); settings["replace"].isSet() {
					generated.apiToken = settings["api_token"].getText()
					generated.isExternal = !settings["cluster"].isSet()
				}
			}
		}
	}
	d.generatedFiles = append(d.generatedFiles, generated)
	return nil
}

func (d *directory) addFile(file *sourceFile) error {
	blocks, err := file.listBlocks()
	if err != nil {
		return err
	}
	for _, parsed := range blocks {
		b := file.newBlock(parsed)
		switch parsed.Type {
		case "terraform":
			d.addRequirements(parsed.Body)
		case "locals":
			maps.Copy(d.locals, b.attributes)
		case "provider":
			mergeBlock(d.providers, b.getProviderKey(), b)
		case "module":
			mergeBlock(d.calls, b.labels[0], b)
		case "output":
			mergeBlock(d.outputs, b.labels[0], b)
		case "variable":
			mergeBlock(d.variables, b.labels[0], b)
		default:
			d.addResource(parsed.Type, b)
		}
	}
	return nil
}

func (d *directory) addResource(mode string, b *block) {
	d.usedProviders[b.getSelectedProvider()] = true
	address := strings.TrimPrefix(mode+"."+strings.Join(b.labels, "."), "resource.")
	switch {
	case environment.IsClusterType(b.labels[0]) && mode != "ephemeral":
		mergeBlock(d.clusters, address, b)
	case b.labels[0] == "local_file" || b.labels[0] == "local_sensitive_file":
		mergeBlock(d.localFiles, address, b)
	}
}

func (d *directory) addRequirements(settings hcl.Body) {
	content, _, _ := settings.PartialContent(&hcl.BodySchema{
		Blocks: []hcl.BlockHeaderSchema{{Type: "required_providers"}},
	})
	for _, b := range content.Blocks {
		entries, _ := b.Body.JustAttributes()
		for name, entry := range entries {
			fields := attribute{expression: entry.Expr}.getFields()
			d.requirements[name] = requirement{
				source: fields["source"].getString(),
				// The legacy form is a bare constraint.
				version: cmp.Or(fields["version"].getString(), attribute{expression: entry.Expr}.getString()),
			}
		}
	}
}

// getProviderType maps a provider's local name to the last part of its source address.
func (d *directory) getProviderType(localName string) string {
	source := cmp.Or(d.requirements[localName].source, localName)
	return strings.ToLower(source[strings.LastIndex(source, "/")+1:])
}

// getLocalName is the inverse of getProviderType.
func (d *directory) getLocalName(providerType string) string {
	for _, name := range slices.Sorted(maps.Keys(d.requirements)) {
		if d.getProviderType(name) == providerType {
			return name
		}
	}
	return providerType
}

func mergeBlock(blocks map[string]*block, key string, b *block) {
	primary := blocks[key]
	if primary == nil {
		blocks[key] = b
		return
	}
	maps.Copy(primary.attributes, b.attributes)
	primary.overrides = append(primary.overrides, b)
}

// getProviderKey returns NAME or NAME.ALIAS for a provider block.
func (b *block) getProviderKey() string {
	return formatProviderKey(b.labels[0], b.attributes["alias"].getString())
}

func formatProviderKey(name, alias string) string { return strings.TrimSuffix(name+"."+alias, ".") }

// getSelectedProvider returns the key of the provider configuration that a resource or data source uses.
func (b *block) getSelectedProvider() string {
	implied, _, _ := strings.Cut(b.labels[0], "_")
	return cmp.Or(b.attributes["provider"].getProviderReference(), implied)
}

func (b *block) formatPosition() string { return formatPosition(b.header) }
