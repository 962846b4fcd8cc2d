package testenv

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"doks-auth/internal/terraform/environment"
)

// ProvidersVariable can name one more file system mirror, with providers that conda-forge lacks.
// Terraform selects the newest version.
const ProvidersVariable = "PROVIDERS"

// ProviderPackage is the provider binary's main package.
const ProviderPackage = "doks-auth/internal/cmd/" + environment.ProviderBinary

// buildProvider puts the provider binary in the directory of Binary.
var buildProvider = sync.OnceValue(func() error {
	return buildWithFlags(ProviderPackage, filepath.Join(filepath.Dir(Binary), environment.ProviderBinary), "-trimpath")
})

// ForTerraform returns the user with the provider binary on PATH, and with the mirrors that make installed among the
// directories that Terraform and OpenTofu search by default.
func (u User) ForTerraform() User {
	u.RequireNoError(buildProvider())
	// The test's own directory has too long a name for the providers' sockets.
	temp, err := os.MkdirTemp("", "terraform")
	u.RequireNoError(err)
	u.T.Cleanup(func() { os.RemoveAll(temp) })

	mirrors, err := filepath.Glob(u.getProjectPath(".tools/*/plugins"))
	u.RequireNoError(err)
	var dataDirectories []string
	for i, mirror := range append(mirrors, filepath.SplitList(os.Getenv(ProvidersVariable))...) {
		_, err := os.Stat(mirror)
		u.RequireNoError(err)
		directory := filepath.Join(temp, "data-"+strconv.Itoa(i))
		u.RequireNoError(os.MkdirAll(filepath.Join(directory, "terraform"), 0o700))
		u.RequireNoError(os.Symlink(mirror, filepath.Join(directory, "terraform", "plugins")))
		dataDirectories = append(dataDirectories, directory)
	}
	if u.Env["HTTPS_PROXY"] == "" {
		// Go sends all but loopback through the proxy, so no request of the tools can leave this machine.
		proxy := httptest.NewServer(http.NotFoundHandler())
		u.T.Cleanup(proxy.Close)
		u = u.WithEnv("HTTPS_PROXY", proxy.URL)
	}
	return u.WithEnv("XDG_DATA_DIRS", strings.Join(dataDirectories, ":")).WithEnv("TMPDIR", temp).
		WithEnv("CHECKPOINT_DISABLE", "1").WithEnv("TF_INPUT", "0").WithEnv("TF_CLI_ARGS", "-no-color").
		WithEnv("GOGC", "400")
}

// InTerraformDirectory returns ForTerraform's user in a copy of a directory of the project, with the examples' chart
// and required providers.
func (u User) InTerraformDirectory(example string) User {
	u = u.ForTerraform()
	u.Dir = filepath.Join(u.Dir, "stack")
	u.RequireNoError(os.CopyFS(u.Dir, os.DirFS(u.getProjectPath(example))))
	providers, err := os.ReadFile(u.getProjectPath("docs/examples/providers.tf"))
	u.RequireNoError(err)
	modules, err := fs.Glob(os.DirFS(u.Dir), "*/main.tf")
	u.RequireNoError(err)
	for _, module := range append(modules, "main.tf") {
		u.WriteFile(filepath.Join(filepath.Dir(module), "providers.tf"), string(providers))
	}
	u.RequireNoError(os.CopyFS(filepath.Join(u.Dir, "chart"), os.DirFS(u.getProjectPath("docs/examples/chart"))))
	return u
}

func (u User) getProjectPath(name string) string {
	path, err := filepath.Abs(filepath.Join(Root, name))
	u.RequireNoError(err)
	return path
}
