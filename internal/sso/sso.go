// Package sso implements the OpenID Connect browser login, token refresh and the stored session.
package sso

import (
	"context"
	"time"

	"golang.org/x/oauth2"
)

const (
	// DefaultPort is doctl's, so it is the one that an issuer is likely to allow in a redirect.
	DefaultPort = 8080
	// LoginTimeout limits a browser login. It allows time for a password manager and a second factor.
	LoginTimeout = 3 * time.Minute
)

// Client logs in to one issuer as one public client.
type Client struct {
	IssuerURL, ClientID string
	// Port is the redirect URI's port on localhost. Zero means DefaultPort.
	Port   int
	Getenv func(string) string
	Now    func() time.Time
	// Notify prints a line for the user. It is not called if a browser opens and the login is quick.
	Notify func(format string, args ...any)
}

// Tokens is the verified result of a login or a refresh.
type Tokens struct {
	IDToken string
	// RefreshToken is empty if the issuer gave none.
	RefreshToken string
	// Expiry is the ID token's own, or earlier if this machine's clock is behind the issuer's.
	Expiry time.Time
}

// Refresh gets new tokens with no browser. The issuer may rotate refreshToken, so store the one that is returned.
// After clierror.Unavailable the same token can be retried; after clierror.AccessDenied only Login helps.
func (c Client) Refresh(ctx context.Context, refreshToken string) (Tokens, error) {
	issuer, err := c.discoverIssuer(ctx)
	if err != nil {
		return Tokens{}, err
	}
	source := issuer.config.TokenSource(issuer.withHTTPClient(ctx), &oauth2.Token{RefreshToken: refreshToken})
	response, err := source.Token()
	if err != nil {
		return Tokens{}, issuer.describeError(err, refreshToken)
	}
	return issuer.verifyIDToken(ctx, response, "")
}
