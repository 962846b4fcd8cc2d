// Package apitoken loads the DigitalOcean API token, and the URL of the API that it belongs to.
package apitoken

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"strings"

	"doks-auth/internal/clierror"
)

// Variable is an environment variable with its value.
type Variable struct{ Name, Value string }

// Credential is an API token and where it came from.
type Credential struct {
	// Token is empty while NeedsCommand is true.
	Token  string
	APIURL string // ends in a slash
	// Origin names the token's source in messages.
	Origin string
	// Source finds the token again, whatever doctl's current context becomes.
	Source Source
	// Env is what Source and APIURL need in a process that no shell has set up.
	Env []Variable
	// RenewalError is why doctl could not renew an OAuth token, which the API may therefore reject.
	RenewalError error

	commandIdentity string
	doctlConfigPath string
	oauth           oauthLogin
}

// CacheIdentity is the secret from which cache keys are derived. It is known without running a token command.
func (c Credential) CacheIdentity() string {
	return cmp.Or(c.commandIdentity, c.oauth.firstDigest, c.Token)
}

// Fingerprint identifies an API token without revealing it. It survives Prepare's renewal of an OAuth token.
func (c Credential) Fingerprint() string {
	const fingerprintLength = 12
	return cmp.Or(c.oauth.firstDigest, c.digestToken())[:fingerprintLength]
}

func (c Credential) digestToken() string {
	sum := sha256.Sum256([]byte("doks-auth fingerprint\x00" + c.APIURL + "\x00" + c.Token))
	return hex.EncodeToString(sum[:])
}

// IsFromPipe reports whether the token came through a pipe, which can be read only once.
func (c Credential) IsFromPipe() bool {
	path := cmp.Or(c.Source.File, c.doctlConfigPath)
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || validatePersistentPath(path) != nil)
}

// ValidatePersistent rejects a credential that a later process, in another directory, could not load.
func (c Credential) ValidatePersistent() error {
	if isRelativeCommand(c.Source.Command) {
		return clierror.New(clierror.InvalidInput,
			"cannot save --token-command %q: in another directory it would run another program", c.Source.Command).
			WithHint("pass the program's absolute path")
	}
	for _, variable := range c.Env {
		if variable.Name == configVariable {
			return validatePersistentPath(variable.Value)
		}
	}
	return nil
}

// Load returns a credential that is ready for API requests. A source named by a flag never falls back to another.
func Load(ctx context.Context, source Source, getenv func(string) string) (Credential, error) {
	credential, err := ResolveSource(ctx, source, getenv)
	if err != nil {
		return Credential{}, err
	}
	return credential.Prepare(ctx)
}

// ResolveSource is Load without Prepare, for a command that may not need the API. It starts no process.
func ResolveSource(ctx context.Context, source Source, getenv func(string) string) (Credential, error) {
	credential, err := readSource(ctx, source, getenv)
	if err != nil {
		return Credential{}, err
	}
	urlFromEnv := strings.TrimSpace(getenv(APIURLVariable))
	credential.APIURL, err = parseAPIURL(cmp.Or(urlFromEnv, credential.APIURL, defaultAPIURL))
	if err != nil {
		return Credential{}, err
	}
	if urlFromEnv != "" {
		credential.Env = append(credential.Env, Variable{APIURLVariable, credential.APIURL})
	}
	return credential.withRenewalHistory(), nil
}

// Prepare runs the token command, which can be slow and can prompt, or has doctl renew an OAuth token that is due.
func (c Credential) Prepare(ctx context.Context) (Credential, error) {
	if c.NeedsCommand() {
		return c.runTokenCommand(ctx)
	}
	return c.renewIfDue(ctx), nil
}

// FindShadowedSources names the default sources that hold another token than c.
func (c Credential) FindShadowedSources(ctx context.Context, getenv func(string) string) []string {
	var origins []string
	addIfDifferent := func(other Credential, err error) {
		if err == nil && other.Token != c.Token {
			origins = append(origins, other.Origin)
		}
	}
	for _, name := range DefaultVariables {
		addIfDifferent(readVariables([]string{name}, getenv))
	}
	addIfDifferent(readDoctlContext(ctx, "", getenv))
	return origins
}

func readSource(ctx context.Context, source Source, getenv func(string) string) (Credential, error) {
	if err := source.Validate(); err != nil {
		return Credential{}, err
	}
	defaultVariable := findFirstSet(DefaultVariables, getenv)
	selectedContext := normalizeContextName(getenv(contextVariable))
	switch {
	case source.File != "":
		return readTokenFile(ctx, source.File)
	case source.Command != "":
		return newCommandCredential(source.Command, getenv), nil
	case source.Variables != "":
		return readVariables(source.splitVariables(), getenv)
	case source.Context != "":
		return readDoctlContext(ctx, source.Context, getenv)
	case defaultVariable == accessTokenVariable && selectedContext != "" && selectedContext != DefaultContext:
		// Both variables are doctl's, and doctl uses that token only for its default context.
		return readDoctlContext(ctx, selectedContext, getenv)
	case defaultVariable != "":
		return readVariables(DefaultVariables, getenv)
	}
	credential, err := readDoctlContext(ctx, "", getenv)
	if clierror.HasKind(err, clierror.NoAPIToken) {
		return Credential{}, clierror.New(clierror.NoAPIToken, "no API token found: %s are not set, and %v",
			strings.Join(DefaultVariables, " and "), err).
			WithHint("set DIGITALOCEAN_TOKEN, pass --token-file FILE, or run doctl auth init")
	}
	return credential, err
}
