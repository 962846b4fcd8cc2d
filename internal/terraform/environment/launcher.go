package environment

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"doks-auth/internal/clierror"
)

// These are compiled where they are used, as every token call would pay for it at start-up.
const (
	launcherPattern     = `^#!/bin/sh\nexec '?(.+?)'? "\$@"\n$`
	commentPattern      = `(?m)^\s*(#|//).*$`
	installationPattern = `\bprovider_installation\b`
)

// HasLaunchers reports whether the current directory is a root module that uses the provider.
func HasLaunchers() bool {
	_, err := os.Stat(LauncherDirectory)
	return err == nil
}

// ValidateLauncher verifies that this platform's launcher in the current directory can run the provider binary.
func ValidateLauncher() error {
	path := filepath.Join(LauncherDirectory, runtime.GOOS+"_"+runtime.GOARCH, ProviderBinary)
	content, _ := os.ReadFile(path)
	match := regexp.MustCompile(launcherPattern).FindSubmatch(content)
	if match == nil {
		return clierror.New(clierror.Other, "the launcher %s is missing or was modified", path).
			WithHint("to write it again, run: doks-auth terraform --write")
	}
	if _, err := exec.LookPath(path); err != nil {
		return clierror.New(clierror.Other, "the launcher is not executable").WithHint("run: chmod +x %s", path)
	}
	if _, err := exec.LookPath(string(match[1])); err != nil {
		return clierror.New(clierror.Other, "the launcher cannot find %s", match[1]).WithHint("%s", installHint)
	}
	return nil
}

// ValidateCLIConfig rejects a provider_installation block that keeps Terraform from searching MirrorDirectory.
func ValidateCLIConfig(getenv func(string) string) error {
	mirrorPattern := regexp.MustCompile(`path"?\s*[=:]\s*"(\./)?` + regexp.QuoteMeta(MirrorDirectory) + `/?"`)
	for _, path := range listCLIConfigFiles(getenv) {
		content, _ := os.ReadFile(path)
		config := regexp.MustCompile(commentPattern).ReplaceAllString(string(content), "")
		if regexp.MustCompile(installationPattern).MatchString(config) && !mirrorPattern.MatchString(config) {
			pattern := `["` + ProviderHost + `/*/*"]`
			return clierror.New(clierror.Other,
				"the provider_installation block in %s hides the launcher in %s", path, MirrorDirectory).
				WithHint("add to it a filesystem_mirror with path = %q and include = %s", MirrorDirectory, pattern).
				WithHint("add to each of its other blocks: exclude = %s", pattern)
		}
	}
	return nil
}

func listCLIConfigFiles(getenv func(string) string) []string {
	if path := strings.TrimSpace(getenv("TF_CLI_CONFIG_FILE")); path != "" {
		return []string{path}
	}
	home, appData := getenv("HOME"), getenv("APPDATA")
	if runtime.GOOS == "windows" {
		return []string{filepath.Join(appData, "terraform.rc"), filepath.Join(appData, "tofu.rc")}
	}
	paths, _ := filepath.Glob(filepath.Join(home, ".terraform.d", "*.tfrc"))
	paths = append(paths, filepath.Join(home, ".terraformrc"), filepath.Join(home, ".tofurc"))
	if configHome := getenv("XDG_CONFIG_HOME"); configHome != "" {
		paths = append(paths, filepath.Join(configHome, "opentofu", "tofurc"))
	}
	return paths
}
