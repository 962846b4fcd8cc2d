package sso

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	maxResponseSize = 1 << 20
	requestTimeout  = 15 * time.Second
	adminHint       = "ask whoever set up the cluster's single sign-on to check its issuer URL and client ID"
)

var errNotHTTPS = errors.New("only https is accepted, or http on loopback")

// issuer is the result of OpenID Connect discovery.
type issuer struct {
	url      string
	now      func() time.Time
	config   oauth2.Config
	verifier *oidc.IDTokenVerifier
	// supportsOfflineAccess is set if the issuer lists the scope that requests a refresh token.
	supportsOfflineAccess bool

	// These describe the last request, as the OIDC library's errors do not wrap their cause.
	isUnavailable, isCertificateRejected atomic.Bool
}

func (c Client) discoverIssuer(ctx context.Context) (*issuer, error) {
	if c.IssuerURL == "" || c.ClientID == "" {
		return nil, clierror.New(clierror.Other,
			"single sign-on needs an issuer URL and a client ID, and the cluster lacks one").WithHint(adminHint)
	}
	i := &issuer{url: c.IssuerURL, now: c.Now}
	provider, err := oidc.NewProvider(i.withHTTPClient(ctx), c.IssuerURL)
	if err != nil {
		return nil, i.describeError(err)
	}
	var metadata struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := provider.Claims(&metadata); err != nil {
		return nil, i.describeError(err)
	}
	i.supportsOfflineAccess = slices.Contains(metadata.Scopes, oidc.ScopeOfflineAccess)
	i.config = oauth2.Config{ClientID: c.ClientID, Endpoint: provider.Endpoint()}
	// A public client has no secret, and the library's probe for the style would consume the authorization code.
	i.config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	i.verifier = provider.Verifier(&oidc.Config{ClientID: c.ClientID, Now: c.Now})
	if authURL, err := url.Parse(i.config.Endpoint.AuthURL); err != nil || !isSecureURL(authURL) {
		return nil, i.describeError(fmt.Errorf("its login page is %q: %w", i.config.Endpoint.AuthURL, errNotHTTPS))
	}
	return i, nil
}

// isSecureURL reports whether target uses TLS or loopback.
func isSecureURL(target *url.URL) bool {
	isLoopback := target.Hostname() == "localhost" || net.ParseIP(target.Hostname()).IsLoopback()
	return target.Scheme == "https" || target.Scheme == "http" && isLoopback
}

// withHTTPClient makes both libraries send their requests through RoundTrip.
func (i *issuer) withHTTPClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Transport: i, Timeout: requestTimeout})
}

// RoundTrip handles every request, so its rules also apply to redirects and to the URLs from discovery.
func (i *issuer) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isSecureURL(request.URL) {
		return nil, errNotHTTPS
	}
	i.isUnavailable.Store(true)
	response, err := http.DefaultTransport.RoundTrip(request)
	_, isCertificateRejected := errors.AsType[*tls.CertificateVerificationError](err)
	i.isCertificateRejected.Store(isCertificateRejected)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests {
		response.Body.Close()
		return nil, fmt.Errorf("it responded with %d", response.StatusCode)
	}
	i.isUnavailable.Store(false)
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseSize)
	return response, nil
}

// verifyIDToken validates the ID token in response. nonce is empty for a refresh.
func (i *issuer) verifyIDToken(ctx context.Context, response *oauth2.Token, nonce string) (Tokens, error) {
	raw, _ := response.Extra("id_token").(string)
	if raw == "" {
		return Tokens{}, clierror.New(clierror.AccessDenied, "the issuer %s sent no ID token", i.url).
			WithHint(adminHint)
	}
	token, err := i.verifier.Verify(ctx, raw)
	if err == nil && nonce != "" && token.Nonce != nonce {
		err = errors.New("its nonce is not this login's")
	}
	switch expired, isExpired := errors.AsType[*oidc.TokenExpiredError](err); {
	case isExpired:
		return Tokens{}, clierror.New(clierror.AccessDenied, "the issuer %s sent an ID token that expired at %s",
			i.url, expired.Expiry.UTC().Format(time.RFC3339)).WithHint("check this machine's clock")
	case err != nil && i.isUnavailable.Load():
		return Tokens{}, i.describeError(err)
	case err != nil:
		return Tokens{}, clierror.New(clierror.AccessDenied,
			"the issuer %s sent an ID token that cannot be trusted: %s", i.url, sanitizeText(err.Error(), raw)).
			WithHint(adminHint)
	}
	clockSkew := max(0, token.IssuedAt.Sub(i.now()))
	return Tokens{IDToken: raw, RefreshToken: response.RefreshToken, Expiry: token.Expiry.Add(-clockSkew)}, nil
}

// describeError classifies a failed request. It redacts secrets, which an issuer may echo.
func (i *issuer) describeError(err error, secrets ...string) error {
	if rejection, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		code := cmp.Or(rejection.ErrorCode, rejection.Response.Status)
		return i.newRejectionError(code, rejection.ErrorDescription, secrets...)
	}
	cause := sanitizeText(fsutil.DescribeError(err), secrets...)
	switch {
	case i.isCertificateRejected.Load():
		// A captive portal causes this too, so the kind is one that keeps the refresh token.
		return clierror.New(clierror.Unavailable, "cannot verify the certificate of the issuer %s: %s", i.url, cause).
			WithHint("if it uses a private CA, add that CA to the system's trust store, " +
				"or set SSL_CERT_FILE to a PEM file that has it and the public CAs")
	case i.isUnavailable.Load() || errors.Is(err, context.DeadlineExceeded):
		return clierror.New(clierror.Unavailable, "cannot reach the issuer %s: %s", i.url, cause).
			WithHint("check the network and HTTPS_PROXY, or try again later")
	}
	return clierror.New(clierror.Other, "cannot use the issuer %s: %s", i.url, cause).WithHint(adminHint)
}

func (i *issuer) newRejectionError(code, description string, secrets ...string) error {
	reason := sanitizeText(strings.TrimSuffix(code+": "+description, ": "), secrets...)
	return clierror.New(clierror.AccessDenied, "the issuer %s refused the login: %s", i.url, reason).
		WithHint("run the command again to log in, or ask whoever set up the cluster's single sign-on for access")
}

// sanitizeText redacts secrets in an issuer's text, and truncates it to one line.
func sanitizeText(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(text)
		}
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%.300s", strings.TrimPrefix(text, "oidc: "))), " ")
}
