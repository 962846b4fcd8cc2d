package apitoken

import (
	"context"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	maxTokenLength = 4096
	alphanumerics  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

func findFirstSet(names []string, getenv func(string) string) string {
	for _, name := range names {
		if trimToken(getenv(name)) != "" {
			return name
		}
	}
	return ""
}

func readVariables(names []string, getenv func(string) string) (Credential, error) {
	name := findFirstSet(names, getenv)
	if name == "" {
		return Credential{}, clierror.New(clierror.NoAPIToken, "no API token found in $%s",
			strings.Join(names, " or $")).
			WithHint("export the variable, or use --token-file or --context, as desktop apps must")
	}
	return Credential{Origin: "$" + name, Source: Source{Variables: name}}.withToken(getenv(name))
}

func readTokenFile(ctx context.Context, path string) (Credential, error) {
	var content []byte
	absolute, err := fsutil.ResolvePath(path)
	if err == nil {
		path = absolute
		content, err = fsutil.ReadFile(ctx, path, maxTokenTextBytes)
	}
	if err != nil {
		return Credential{}, clierror.New(clierror.NoAPIToken, "cannot read the API token from %s: %s",
			path, fsutil.DescribeError(err)).WithHint("point --token-file at a file that holds the token")
	}
	return Credential{Origin: "the file " + path, Source: Source{File: path}}.withTokenFromText(content)
}

func trimToken(stored string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.Trim(stored, "\ufeff\u00a0 \t\r\n'\""), "Bearer "))
}

// withToken validates the stored text, so that nothing but a token is sent in a header.
func (c Credential) withToken(stored string) (Credential, error) {
	c.Token = trimToken(stored)
	var cause string
	switch {
	case c.Token == "":
		cause = "it is empty"
	case strings.ContainsAny(c.Token, "\r\n"):
		cause = "it has several lines"
	case len(c.Token) > maxTokenLength:
		cause = "it is too long"
	case strings.Trim(strings.TrimRight(c.Token, "="), alphanumerics+"-._~+/") != "":
		cause = "it has spaces or other characters that no token has"
	default:
		return c, nil
	}
	return Credential{}, c.newInvalidTokenError(cause).
		WithHint("store one token there and nothing else; it starts with dop_v1_")
}

func (c Credential) newInvalidTokenError(cause string) *clierror.Error {
	return clierror.New(clierror.NoAPIToken, "%s holds no usable API token: %s", c.Origin, cause)
}
