package sso_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/sso"
)

// fixture is a client with an issuer and a browser of its own.
type fixture struct {
	client  sso.Client
	t       *testing.T
	issuer  *fakeoidc.Issuer
	browser *fakeoidc.Browser
	env     map[string]string
	notices chan string
}

// newFixture is not for parallel tests: until its exec, one's browser would hold another's listener open.
func newFixture(t *testing.T, settings fakeoidc.Settings) *fixture {
	f := &fixture{t: t, notices: make(chan string, 2)}
	f.issuer, f.browser = fakeoidc.NewIssuer(time.Now), fakeoidc.NewBrowser(t.TempDir(), nil)
	t.Cleanup(f.issuer.Close)
	t.Cleanup(f.browser.Close)
	f.configure(settings)
	f.env = map[string]string{"BROWSER": f.browser.Command}
	port, _ := strconv.Atoi(testenv.FindLoginPort())
	f.client = sso.Client{
		IssuerURL: f.issuer.URL, ClientID: fakeoidc.ClientID, Port: port, Now: time.Now,
		Getenv: func(name string) string { return f.env[name] },
		Notify: func(format string, args ...any) { f.notices <- fmt.Sprintf(format, args...) },
	}
	return f
}

func (f *fixture) configure(settings fakeoidc.Settings) {
	f.issuer.Configure(func(s *fakeoidc.Settings) { *s = settings })
}

func (f *fixture) requireLogin() sso.Tokens {
	f.t.Helper()
	tokens, err := f.client.Login(f.t.Context())
	if err != nil || tokens.IDToken == "" {
		f.t.Fatalf("no tokens: %v", err)
	}
	f.assertPage("<h1>Logged in</h1>")
	return tokens
}

// loginWhile runs a login, which times out when user returns.
func (f *fixture) loginWhile(user func()) (sso.Tokens, error) {
	ctx, cancel := context.WithCancel(f.t.Context())
	go func() {
		defer cancel()
		user()
	}()
	return f.client.Login(ctx)
}

// waitForPrintedURL waits for the address that a user would copy from stderr.
func (f *fixture) waitForPrintedURL() string {
	_, address, _ := strings.CutLast(<-f.notices, " ")
	return address
}

func (f *fixture) assertPage(expected string) {
	f.t.Helper()
	page := f.browser.Page()
	if !strings.Contains(page, expected) || strings.Contains(page, fakeoidc.SecretPrefix) {
		f.t.Errorf("expected %q and no secret in the page:\n%s", expected, page)
	}
}

func (f *fixture) assertFailure(kind clierror.Kind, expected string) func(sso.Tokens, error) {
	return func(tokens sso.Tokens, err error) {
		f.t.Helper()
		if tokens != (sso.Tokens{}) || !clierror.HasKind(err, kind) || !strings.Contains(err.Error(), expected) {
			f.t.Fatalf("got %v, expected no tokens and a failure of kind %d with %q", err, kind, expected)
		}
		// Every JSON Web Token starts with eyJ.
		hints := clierror.From(err).Hints
		output := fmt.Sprint(err, hints)
		if strings.Contains(output, fakeoidc.SecretPrefix) || strings.Contains(output, "eyJ") || len(hints) == 0 {
			f.t.Errorf("expected a hint and no secret: %s", output)
		}
	}
}

func TestLogin_ReturnsIDTokenExpiry(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{Lifetime: 20 * time.Minute})
	// The second login shows that the port is free again.
	for _, clock := range []time.Duration{0, -3 * time.Hour} {
		f.client.Now = func() time.Time { return time.Now().Add(clock) }
		tokens := f.requireLogin()
		left := tokens.Expiry.Sub(f.client.Now())
		if left > 20*time.Minute || left < 19*time.Minute || tokens.RefreshToken != "" {
			t.Errorf("with the clock off by %s: %s left, refresh token %q", clock, left, tokens.RefreshToken)
		}
	}
	f.client.Now = func() time.Time { return time.Now().Add(time.Hour) }
	f.assertFailure(clierror.AccessDenied, "an ID token that expired at")(f.client.Login(t.Context()))
}

func TestLogin_InvalidIDToken(t *testing.T) {
	for part, expected := range map[string]string{
		"nonce": "its nonce is not this login's", "issuer": "issued by a different provider",
		"audience": "expected audience", "signature": "failed to verify signature",
	} {
		t.Run(part, func(t *testing.T) {
			f := newFixture(t, fakeoidc.Settings{Refresh: "on"})
			tokens := f.requireLogin()
			f.configure(fakeoidc.Settings{Refresh: "on", InvalidField: part})
			f.assertFailure(clierror.AccessDenied, expected)(f.client.Login(t.Context()))
			f.assertPage("<h1>Not logged in</h1>")
			if part != "nonce" {
				f.assertFailure(clierror.AccessDenied, expected)(f.client.Refresh(t.Context(), tokens.RefreshToken))
			}
		})
	}
}

func TestLogin_InvalidState(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{InvalidField: "state"})
	delete(f.env, "BROWSER")
	f.assertFailure(clierror.AccessDenied, "the state of another login")(f.loginWhile(func() {
		if page := f.browser.Visit(f.waitForPrintedURL()); !strings.Contains(page, "belongs to another login") {
			t.Errorf("the page is:\n%s", page)
		}
	}))
	if counts := f.issuer.TakeCounts(); counts.Logins != 0 {
		t.Errorf("the code was redeemed: %+v", counts)
	}
}

func TestLogin_IgnoresOldTab(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	delete(f.env, "BROWSER")
	go func() {
		address := f.waitForPrintedURL()
		for _, query := range []string{"?error=access_denied", "?code=old&state=old", ""} {
			f.browser.Visit(fmt.Sprintf("http://localhost:%d/callback%s", f.client.Port, query))
		}
		f.browser.Visit(address)
	}()
	if _, err := f.client.Login(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestRefresh(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{Refresh: "on"})
	first := f.requireLogin()
	second, err := f.client.Refresh(t.Context(), first.RefreshToken)
	if err != nil || second.IDToken == first.IDToken || second.RefreshToken == first.RefreshToken {
		t.Fatalf("nothing was renewed: %v", err)
	}
	f.assertFailure(clierror.AccessDenied, "invalid_grant: [redacted] is not valid")(
		f.client.Refresh(t.Context(), first.RefreshToken))
	for _, path := range []string{"/", "/token", "/keys"} {
		f.configure(fakeoidc.Settings{UnavailablePrefix: path})
		f.assertFailure(clierror.Unavailable, "it responded with 503")(
			f.client.Refresh(t.Context(), second.RefreshToken))
	}
	f.issuer.Close()
	f.assertFailure(clierror.Unavailable, "cannot reach the issuer")(
		f.client.Refresh(t.Context(), second.RefreshToken))
}

func TestLogin_OfflineAccessDenied(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{Refresh: "denied"})
	if tokens, windows := f.requireLogin(), f.browser.TakeWindows(); tokens.RefreshToken != "" || windows != 1 {
		t.Errorf("refresh token %q, %d windows", tokens.RefreshToken, windows)
	}
}

func TestLogin_AccessDenied(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{UserAction: "deny", Refresh: "on"})
	f.assertFailure(clierror.AccessDenied, "refused the login: access_denied: the <b>user</b> output no")(
		f.client.Login(t.Context()))
	f.assertPage("the &lt;b&gt;user&lt;/b&gt; output no")
}

func TestLogin_Timeout(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{UserAction: "abandon"})
	delete(f.env, "BROWSER")
	f.assertFailure(clierror.AccessDenied, "no browser came to http://localhost:")(
		f.loginWhile(func() { f.waitForPrintedURL() }))
	f.assertFailure(clierror.AccessDenied, "its window may have been closed")(
		f.loginWhile(func() { f.browser.Visit(f.waitForPrintedURL()) }))
}

func TestLogin_PortInUse(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	for _, host := range []string{"127.0.0.1", "::1"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(f.client.Port)))
		if err != nil && host == "::1" {
			break // the machine has no IPv6
		} else if err != nil {
			t.Fatal(err)
		}
		f.assertFailure(clierror.Other, "is not free")(f.client.Login(t.Context()))
		listener.Close()
	}
	if windows := f.browser.TakeWindows(); windows != 0 {
		t.Errorf("%d windows", windows)
	}
	f.requireLogin()
}

func TestLogin_DefaultPort(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	// If this fails, the port is busy already.
	if listener, err := net.Listen("tcp", "127.0.0.1:8080"); err == nil {
		defer listener.Close()
	}
	f.client.Port = 0
	f.assertFailure(clierror.Other, "port 8080,")(f.client.Login(t.Context()))
}

func TestRefresh_InvalidDiscovery(t *testing.T) {
	const document = `{"issuer": "SELF", "authorization_endpoint": "SELF", "token_endpoint": "SELF"}`
	for name, c := range map[string]struct{ document, expected string }{
		"another issuer":   {strings.Replace(document, "SELF", "SELF/other", 1), "did not match the issuer URL"},
		"a file URL":       {strings.Replace(document, `"SELF", "token`, `"file:///page", "token`, 1), "only https"},
		"an HTTP endpoint": {strings.Replace(document, `"SELF"}`, `"http://issuer.invalid"}`, 1), "only https"},
		"an HTTP redirect": {"http://issuer.invalid", "only https is accepted"},
		"not JSON":         {"<html>", "failed to decode"},
		"oversized":        {document + strings.Repeat(" ", 1<<20), "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, fakeoidc.Settings{})
			server := httptest.NewServer(http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(c.document, "http") {
					http.Redirect(writer, r, c.document, http.StatusFound)
					return
				}
				writer.Header().Set("Content-Type", "application/json")
				fmt.Fprint(writer, strings.ReplaceAll(c.document, "SELF", "http://"+r.Host))
			}))
			defer server.Close()
			f.client.IssuerURL = server.URL
			f.assertFailure(clierror.Other, c.expected)(f.client.Refresh(t.Context(), fakeoidc.SecretPrefix))
		})
	}
}

func TestLogin_InvalidIssuerURL(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	for address, expected := range map[string]string{
		"http://issuer.invalid": "only https is accepted", "issuer.invalid": "only https is accepted", "": "lacks one",
	} {
		f.client.IssuerURL = address
		f.assertFailure(clierror.Other, expected)(f.client.Login(t.Context()))
	}
}

// Another local user can connect to the port, and can read the browser's arguments in the process list.
func TestLogin_RequiresSecretURL(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{UserAction: "abandon"})
	argumentFile := filepath.Join(t.TempDir(), "argument")
	f.env["BROWSER"] = "echo %s >" + argumentFile + "; false"
	noRedirects := http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	tokens, err := f.loginWhile(func() {
		printedURL := f.waitForPrintedURL()
		argument, _ := os.ReadFile(argumentFile)
		browserURL, baseURL := strings.TrimSpace(string(argument)), fmt.Sprint("http://localhost:", f.client.Port)
		for _, step := range []struct {
			url            string
			expectedStatus int
		}{
			{baseURL + "/login", http.StatusNotFound},
			{baseURL + "/login/", http.StatusNotFound},
			{baseURL + "/callback", http.StatusBadRequest},
			{browserURL, http.StatusFound},
			{browserURL, http.StatusNotFound},
			{printedURL, http.StatusFound},
		} {
			response, err := noRedirects.Get(step.url)
			if err != nil {
				t.Error(err)
				return
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			if response.StatusCode != step.expectedStatus || strings.Contains(string(body), "/login/") {
				t.Errorf("%s: got %d, expected %d and no link:\n%s", step.url, response.StatusCode,
					step.expectedStatus, body)
			}
		}
		// The printed URL reopens a closed window.
		f.configure(fakeoidc.Settings{})
		f.browser.Visit(printedURL)
		<-t.Context().Done()
	})
	if err != nil || tokens.IDToken == "" {
		t.Errorf("no tokens: %v", err)
	}
}
