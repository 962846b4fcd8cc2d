package environment

import (
	"os/exec"
	"path/filepath"

	"doks-auth/internal/clierror"
)

// The provider's names. Its version is that of the launcher, which is the same for every build of the binaries.
const (
	ProviderBinary  = "terraform-provider-doksauth"
	ProviderHost    = "doks-auth.local"
	ProviderSource  = ProviderHost + "/doks-auth/doksauth"
	ProviderVersion = "1.0.0"
	// MirrorDirectory is the file system mirror that Terraform searches in the root module by default.
	MirrorDirectory = "terraform.d/plugins"
	// LauncherDirectory holds one subdirectory of launchers for each platform.
	LauncherDirectory = MirrorDirectory + "/" + ProviderSource + "/" + ProviderVersion
)

const installHint = "install both binaries: make install, the packages and the archives include them"

// FindProviderBinary returns the provider binary in the directory of executable, or else the one on PATH.
func FindProviderBinary(executable string) (string, error) {
	for _, candidate := range []string{filepath.Join(filepath.Dir(executable), ProviderBinary), ProviderBinary} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", clierror.New(clierror.Other, "%s is neither on PATH nor in the directory of doks-auth", ProviderBinary).
		WithHint("%s", installHint)
}
