// Package fakeoidc provides an OpenID Connect issuer with fault injection, and a browser, for tests.
package fakeoidc

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"doks-auth/internal/dev/fakeapi"
)

// ClientID is the client that tests give their clusters. The issuer serves any.
const ClientID = "kubernetes"

// SecretPrefix starts every code and refresh token, so that a test can see one leak.
const SecretPrefix = "sso_secret_"

// Issuer is an OpenID Connect issuer on loopback, where the user is already logged in.
type Issuer struct {
	URL string

	server *httptest.Server
	key    *ecdsa.PrivateKey
	now    func() time.Time

	mu       sync.Mutex
	settings Settings
	counts   Counts
	// grants holds, for each unused code and refresh token, the query of its login.
	grants map[string]url.Values
}

// Settings change how the issuer behaves.
type Settings struct {
	// Lifetime is an ID token's, by default an hour. An access token claims a day.
	Lifetime time.Duration
	// Refresh is "on" to give a refresh token when asked, or "denied" to offer its scope and then refuse it.
	Refresh string
	// InvalidField names the value to falsify: state, nonce, issuer, audience or signature.
	InvalidField string
	// UserAction is "deny" or "abandon" for a user who does not log in.
	UserAction string
	// UnavailablePrefix makes requests whose path starts with it fail with 503.
	UnavailablePrefix string
}

// Counts says which ID tokens were issued since the last call of TakeCounts.
type Counts struct{ Logins, Refreshes int }

// NewIssuer starts an issuer with a clock of its own.
func NewIssuer(now func() time.Time) *Issuer {
	i := &Issuer{key: newKey(), now: now, grants: map[string]url.Values{}}
	i.server = httptest.NewServer(http.HandlerFunc(i.serveHTTP))
	i.URL = i.server.URL
	return i
}

func newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err)
	}
	return key
}

// Close stops the issuer.
func (i *Issuer) Close() { i.server.Close() }

// Require makes a cluster require single sign-on at this issuer.
func (i *Issuer) Require(c *fakeapi.Cluster) {
	c.SSO.Enabled, c.SSO.Required, c.SSO.IssuerURL, c.SSO.ClientID = true, true, i.URL, ClientID
}

// Configure changes the settings.
func (i *Issuer) Configure(change func(*Settings)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change(&i.settings)
}

// Revoke revokes every refresh token.
func (i *Issuer) Revoke() { i.Configure(func(*Settings) { clear(i.grants) }) }

// TakeCounts returns the counts and starts them again from zero.
func (i *Issuer) TakeCounts() (counts Counts) {
	i.Configure(func(*Settings) { counts, i.counts = i.counts, Counts{} })
	return counts
}

func (i *Issuer) serveHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch {
	case i.settings.UnavailablePrefix != "" && strings.HasPrefix(r.URL.Path, i.settings.UnavailablePrefix):
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/.well-known/openid-configuration":
		scopes := `"openid", "email"`
		if i.settings.Refresh != "" {
			scopes += `, "offline_access"`
		}
		fmt.Fprintf(w, `{"issuer": "%[1]s", "authorization_endpoint": "%[1]s/auth", "token_endpoint": "%[1]s/token",
"jwks_uri": "%[1]s/keys",
"id_token_signing_alg_values_supported": ["ES256"], "scopes_supported": [%s]}`, i.URL, scopes)
	case r.URL.Path == "/auth":
		i.handleAuthorize(w, r)
	case r.URL.Path == "/token":
		i.handleToken(w, r)
	default:
		key := oidctest.PublicKey{PublicKey: i.key.Public(), KeyID: "key", Algorithm: oidc.ES256}
		keys := oidctest.Server{PublicKeys: []oidctest.PublicKey{key}}
		keys.ServeHTTP(w, r)
	}
}

// applyFault returns value, unless field is the InvalidField.
func (i *Issuer) applyFault(field, value string) string {
	if i.settings.InvalidField == field {
		return "another-" + field
	}
	return value
}

func (i *Issuer) issueGrant(login url.Values) string {
	secret := SecretPrefix + rand.Text()
	i.grants[secret] = login
	return secret
}

func (i *Issuer) handleAuthorize(w http.ResponseWriter, r *http.Request) {
	login := r.URL.Query()
	response := url.Values{"state": {i.applyFault("state", login.Get("state"))}}
	scopes, offline := strings.CutSuffix(login.Get("scope"), " offline_access")
	switch {
	case i.settings.UserAction == "abandon":
		return
	case i.settings.UserAction == "deny":
		response.Set("error", "access_denied")
		response.Set("error_description", "the <b>user</b> output no")
	case scopes != "openid email team_role" || offline && i.settings.Refresh != "on":
		response.Set("error", "invalid_scope")
	default:
		response.Set("code", i.issueGrant(login))
	}
	http.Redirect(w, r, login.Get("redirect_uri")+"?"+response.Encode(), http.StatusFound)
}

func (i *Issuer) handleToken(w http.ResponseWriter, r *http.Request) {
	secret := cmp.Or(r.FormValue("code"), r.FormValue("refresh_token"))
	isRefresh := r.FormValue("grant_type") == "refresh_token"
	login, isKnown := i.grants[secret]
	delete(i.grants, secret)
	isVerified := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == login.Get("code_challenge") &&
		r.FormValue("redirect_uri") == login.Get("redirect_uri")
	if !isKnown || r.FormValue("client_id") != login.Get("client_id") || !isRefresh && !isVerified {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s is not valid"}`, secret)
		return
	}
	nonce := i.applyFault("nonce", login.Get("nonce"))
	if isRefresh {
		i.counts.Refreshes++
		nonce = ""
	} else {
		i.counts.Logins++
	}
	key, now := i.key, i.now()
	if i.settings.InvalidField == "signature" {
		key = newKey()
	}
	claims := fmt.Sprintf(`{"iss": %q, "aud": %q, "nonce": %q, "sub": "user", "iat": %d, "exp": %d}`,
		i.applyFault("issuer", i.URL), i.applyFault("audience", login.Get("client_id")), nonce,
		now.Unix(), now.Add(cmp.Or(i.settings.Lifetime, time.Hour)).Unix())
	response := struct {
		AccessToken  string `json:"access_token"`
		ExpiresIn    int    `json:"expires_in"`
		IDToken      string `json:"id_token"`
		RefreshToken string `json:"refresh_token,omitempty"`
	}{AccessToken: SecretPrefix + "access", ExpiresIn: 86400}
	response.IDToken = oidctest.SignIDToken(key, "key", oidc.ES256, claims)
	// OpenID Connect Core 1.0, section 11, requires the prompt.
	if strings.HasSuffix(login.Get("scope"), " offline_access") && login.Get("prompt") == "consent" {
		response.RefreshToken = i.issueGrant(login)
	}
	_ = json.MarshalWrite(w, response)
}
