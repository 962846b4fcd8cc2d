package testenv

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/fakeoidc"
)

// FindLoginPort returns a port for --sso-port that no other test has.
func FindLoginPort() string {
	for {
		// Another test's child holds a copy of FindFreePort's listener until its exec.
		port := FindFreePort()
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return port
		}
		connection.Close()
	}
}

// SSOUser is a user with a browser, whose real clusters trust a real OpenID Connect provider: npm's oidc-provider.
type SSOUser struct {
	User
	Browser *fakeoidc.Browser
	// PortFlag names the one port to which the provider sends a browser back.
	PortFlag string

	issuerURL string
	provider  User // its directory
}

// NewSSOUser starts a provider that gives ID tokens of an hour, and no refresh token.
func (k *Kubernetes) NewSSOUser(t testing.TB) SSOUser {
	p := SSOUser{provider: User{T: t, Dir: t.TempDir()}}
	p.SetTokenPolicy(time.Hour, false)
	port, loginPort := FindFreePort(), FindLoginPort()
	proxy, ca, err := fakeapi.StartTLS(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
		r.SetXForwarded()
	}})
	p.provider.RequireNoError(err)
	t.Cleanup(proxy.Close)
	p.issuerURL, p.PortFlag = proxy.URL, "--sso-port="+loginPort
	script, err := filepath.Abs(filepath.Join(Root, "testdata", "clients", "provider.js"))
	p.provider.RequireNoError(err)
	stop, err := startServer(p.provider.Dir, func() bool { return isResponding("http://127.0.0.1:"+port+"/jwks", nil) },
		"node", script, p.issuerURL, port, fakeoidc.ClientID, "http://localhost:"+loginPort+"/callback")
	p.provider.RequireNoError(err)
	t.Cleanup(stop)

	caFile := p.provider.WriteFile("ca.pem", string(ca))
	var api *fakeapi.Server
	api = fakeapi.NewWithControlPlane(func(c fakeapi.Cluster) (fakeapi.ControlPlane, error) {
		review := api.ReviewURL(c.ID)
		if c.SSO.Required {
			review = ""
		}
		return k.startAPIServer(c.ID, review, "--oidc-issuer-url="+p.issuerURL, "--oidc-client-id="+fakeoidc.ClientID,
			"--oidc-ca-file="+caFile, "--oidc-username-claim=email", "--oidc-groups-claim=team_role")
	})
	t.Cleanup(api.Close)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	p.Browser = fakeoidc.NewBrowser(p.provider.Dir, &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})
	t.Cleanup(p.Browser.Close)
	p.User = NewUserWithAPI(t, api).WithEnv("BROWSER", p.Browser.Command).WithEnv("SSL_CERT_FILE", caFile)
	return p
}

// SetTokenPolicy sets the lifetime of the next ID tokens, and whether the user consents to offline_access.
func (p SSOUser) SetTokenPolicy(lifetime time.Duration, refresh bool) {
	settings := fmt.Sprintf(`{"seconds": %.0f, "refresh": %t}`, lifetime.Seconds(), refresh)
	p.provider.WriteFile("settings.json", settings)
}

// RequireSSO makes a cluster require single sign-on. If it is created so, its server accepts nothing but ID tokens.
func (p SSOUser) RequireSSO(c *fakeapi.Cluster) {
	c.SSO.Enabled, c.SSO.Required, c.SSO.IssuerURL, c.SSO.ClientID = true, true, p.issuerURL, fakeoidc.ClientID
}
