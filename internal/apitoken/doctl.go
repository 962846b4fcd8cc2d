package apitoken

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	// DefaultContext is the doctl auth context that has no entry under auth-contexts.
	DefaultContext      = "default"
	accessTokenVariable = "DIGITALOCEAN_ACCESS_TOKEN"
	configVariable      = "DIGITALOCEAN_CONFIG"
	contextVariable     = "DIGITALOCEAN_CONTEXT"
)

// readDoctlContext returns the token of an auth context, or of the current one if name is empty.
func readDoctlContext(ctx context.Context, name string, getenv func(string) string) (Credential, error) {
	path := getDoctlConfigPath(getenv)
	config, err := readDoctlConfig(ctx, path)
	isMissing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isMissing {
		return Credential{}, clierror.New(clierror.InvalidInput, "cannot read doctl's config %s: %s",
			path, fsutil.DescribeError(err)).
			WithHint("correct the file, or name another source with --token-file or --token-env")
	}

	name = normalizeContextName(cmp.Or(name, getenv(contextVariable), config.currentContext, DefaultContext))
	credential := Credential{
		APIURL: config.apiURL, Origin: "doctl's context " + name, Source: Source{Context: name}, doctlConfigPath: path,
	}
	if path != "" && cmp.Or(getenv(configVariable), getenv("XDG_CONFIG_HOME")) != "" {
		if absolute, err := filepath.Abs(path); err == nil {
			credential.Env = []Variable{{configVariable, absolute}}
		}
	}
	switch {
	case name == DefaultContext && trimToken(getenv(accessTokenVariable)) != "":
		credential.Origin += " ($" + accessTokenVariable + ")"
		return credential.withToken(getenv(accessTokenVariable))
	case isMissing:
		return Credential{}, clierror.New(clierror.NoAPIToken, "doctl has no config at %s",
			cmp.Or(path, "all, as no home directory is set")).
			WithHint("run doctl auth init, or name another source with --token-file or --token-env")
	case config.tokens[name] == "":
		return Credential{}, clierror.New(clierror.NoAPIToken,
			"doctl's config %s has no token for context %q (it has: %.500s)",
			path, name, cmp.Or(strings.Join(config.listContexts(), ", "), "none")).
			WithHint("--context takes a doctl auth context; doctl auth init adds one")
	}
	credential.oauth.expiresAt = config.oauthExpiries[name]
	return credential.withToken(config.tokens[name])
}

// ListDoctlContexts returns the auth contexts that have a token.
func ListDoctlContexts(ctx context.Context, getenv func(string) string) []string {
	config, _ := readDoctlConfig(ctx, getDoctlConfigPath(getenv))
	return config.listContexts()
}

// getDoctlConfigPath does not use adrg/xdg, which differs from doctl on macOS and Windows.
func getDoctlConfigPath(getenv func(string) string) string {
	if path := getenv(configVariable); path != "" {
		return path
	}
	directory, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(directory, "doctl", "config.yaml")
}

func normalizeContextName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
