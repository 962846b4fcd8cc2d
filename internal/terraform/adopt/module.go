package adopt

import (
	"context"
	"encoding/json/v2"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"doks-auth/internal/fsutil"
)

const (
	maxModuleCalls = 20_000
	maxModuleDepth = 32
)

// Configuration is a root module and every module that it calls.
type Configuration struct {
	rootPath string
	// modules lists each parent before its children. The first is the root module.
	modules     []*module
	directories map[string]*directory
	// installedModules maps a call path, such as "network.subnets", to the directory that init downloaded.
	installedModules map[string]string
	// uninstalledModules have an empty directory, and are not in modules.
	uninstalledModules []*module
	// lockedVersions maps a provider type to its version in the lock file.
	lockedVersions map[string]string
}

// module is one call of a directory. parent and call are nil for the root module.
type module struct {
	directory *directory
	parent    *module
	call      *block
	children  map[string]*module
	// callPath is the names of the calls from the root module.
	callPath []string
	// isRemote is set for a downloaded module and for its descendants, which init overwrites.
	isRemote bool
}

// Load reads the root module at rootPath and the modules that it calls.
func Load(ctx context.Context, rootPath string) (*Configuration, error) {
	c := &Configuration{rootPath: rootPath, directories: map[string]*directory{}}
	c.installedModules = readModuleManifest(ctx, rootPath)
	c.lockedVersions = readLockFile(ctx, rootPath)
	if err := c.loadModule(ctx, &module{}, "."); err != nil {
		return nil, err
	}
	return c, nil
}

// GeneratedFiles returns the generated files of the root module.
func (c *Configuration) GeneratedFiles() []GeneratedFile {
	return c.modules[0].directory.generatedFiles
}

// isEmpty reports whether there is no resource or module call to check the flags against, as under Terragrunt.
func (c *Configuration) isEmpty() bool {
	return len(c.modules[0].children) == 0 && len(c.modules[0].directory.usedProviders) == 0
}

func (c *Configuration) loadModule(ctx context.Context, m *module, path string) error {
	if len(m.callPath) > maxModuleDepth || len(c.modules) > maxModuleCalls {
		return newError("%s: module calls exceed the limit of %d levels or %d calls",
			m.call.formatPosition(), maxModuleDepth, maxModuleCalls).WithHint("check whether a module calls itself")
	}
	if c.directories[path] == nil {
		d, err := readDirectory(ctx, c.rootPath, path)
		if err != nil {
			return err
		}
		c.directories[path] = d
	}
	m.directory, m.children = c.directories[path], map[string]*module{}
	c.modules = append(c.modules, m)
	for _, name := range slices.Sorted(maps.Keys(m.directory.calls)) {
		child := &module{parent: m, call: m.directory.calls[name], callPath: append(slices.Clip(m.callPath), name)}
		source := filepath.FromSlash(strings.ReplaceAll(child.call.attributes["source"].getString(), `\`, "/"))
		first, _, _ := strings.Cut(source, string(filepath.Separator))
		isLocal := first == "." || first == ".."
		childPath := filepath.Join(path, source)
		if !isLocal {
			childPath = c.installedModules[strings.Join(child.callPath, ".")]
		}
		child.isRemote = m.isRemote || !isLocal
		m.children[name] = child
		if childPath == "" {
			child.directory = newDirectory("")
			c.uninstalledModules = append(c.uninstalledModules, child)
		} else if err := c.loadModule(ctx, child, childPath); err != nil {
			return err
		}
	}
	return nil
}

// readModuleManifest treats an unreadable manifest as empty: terraform get writes it again.
func readModuleManifest(ctx context.Context, rootPath string) map[string]string {
	dataDirectory := os.Getenv("TF_DATA_DIR")
	if dataDirectory == "" {
		dataDirectory = ".terraform"
	}
	manifestPath := resolvePath(rootPath, filepath.Join(dataDirectory, "modules", "modules.json"))
	content, _ := fsutil.ReadFile(ctx, manifestPath, maxFileSize)
	var manifest struct{ Modules []struct{ Key, Dir string } }
	_ = json.Unmarshal(content, &manifest)
	directories := map[string]string{}
	for _, entry := range manifest.Modules {
		directories[entry.Key] = filepath.FromSlash(entry.Dir)
	}
	return directories
}

// readLockFile treats an unreadable lock file as empty: terraform init reports it.
func readLockFile(ctx context.Context, rootPath string) map[string]string {
	versions := map[string]string{}
	file, err := readSourceFile(ctx, rootPath, ".terraform.lock.hcl")
	if err != nil {
		return versions
	}
	blocks, _ := file.listBlocks()
	for _, b := range blocks {
		if b.Type == "provider" {
			versions[filepath.Base(b.Labels[0])] = file.newBlock(b).attributes["version"].getString()
		}
	}
	return versions
}

func resolvePath(rootPath, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(rootPath, path)
}

func (m *module) formatAddress() string { return "module." + strings.Join(m.callPath, ".module.") }

// resolveProvider follows the provider configuration with the given key up to the module that configures it.
// The block is nil if it is an implied configuration of the root module.
func (m *module) resolveProvider(key string) (owner *module, ownerKey string, b *block) {
	b = m.directory.providers[key]
	if m.parent == nil || b != nil && !isProxyProvider(b) {
		return m, key, b
	}
	if passed := m.call.attributes["providers"].getFields()[key]; passed.isSet() {
		return m.parent.resolveProvider(passed.getProviderReference())
	}
	name, alias, _ := strings.Cut(key, ".")
	parentName := m.parent.directory.getLocalName(m.directory.getProviderType(name))
	return m.parent.resolveProvider(formatProviderKey(parentName, alias))
}

// isProxyProvider reports whether a provider block of a child module only declares that the caller passes one.
func isProxyProvider(b *block) bool {
	for name := range b.attributes {
		if name != "alias" && name != "version" {
			return false
		}
	}
	return b.syntax == nil || len(b.syntax.Body.Blocks) == 0
}
