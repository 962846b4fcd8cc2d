package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"doks-auth/internal/clierror"
)

const (
	loginPath    = "/login/"
	callbackPath = "/callback"

	retryAdvice = "To log in, open the address that your command prints, or run the command again."
)

// callbackServer serves localhost during one login.
//
// Every local user can connect to it, and whoever learns the state parameter can finish the login under their own
// account. So the redirect that reveals the state needs a secret in its path.
type callbackServer struct {
	issuer  *issuer
	baseURL string
	// printedSecret appears only on stderr. browserSecret is valid once, as it appears in the process list.
	printedSecret, browserSecret string

	// done is closed once tokens or err is set and the browser has its page.
	done   chan struct{}
	tokens Tokens
	err    error

	mu                  sync.Mutex
	request             authorizationRequest
	isBrowserSecretUsed bool
	hasRedirected       bool
	hasSeenUnknownState bool
}

// authorizationRequest holds the parameters of one redirect to the issuer.
type authorizationRequest struct {
	state, nonce, codeVerifier string
	hasOfflineAccess           bool
}

func newAuthorizationRequest(hasOfflineAccess bool) authorizationRequest {
	return authorizationRequest{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), hasOfflineAccess}
}

func newCallbackServer(issuer *issuer, port int) *callbackServer {
	baseURL := fmt.Sprintf("http://localhost:%d", port)
	issuer.config.RedirectURL = baseURL + callbackPath
	return &callbackServer{
		issuer: issuer, baseURL: baseURL, printedSecret: rand.Text(), browserSecret: rand.Text(),
		done: make(chan struct{}), request: newAuthorizationRequest(issuer.supportsOfflineAccess),
	}
}

func (s *callbackServer) formatLoginURL(secret string) string { return s.baseURL + loginPath + secret }

func isSameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (s *callbackServer) newHandler(ctx context.Context) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Cache-Control", "no-store")
		switch secret := strings.TrimPrefix(r.URL.Path, loginPath); {
		case r.URL.Path == callbackPath:
			s.handleCallback(ctx, w, r)
		case isSameSecret(secret, s.printedSecret):
			s.redirectToIssuer(w, r)
		case isSameSecret(secret, s.browserSecret) && !s.isBrowserSecretUsed:
			s.isBrowserSecretUsed = true
			s.redirectToIssuer(w, r)
		default:
			writePage(w, http.StatusNotFound, "Not logged in", "This address is not valid. "+retryAdvice)
		}
	}
}

func (s *callbackServer) redirectToIssuer(w http.ResponseWriter, r *http.Request) {
	config := s.issuer.config
	config.Scopes = []string{oidc.ScopeOpenID, oidc.ScopeEmail, "team_role"}
	options := []oauth2.AuthCodeOption{oidc.Nonce(s.request.nonce), oauth2.S256ChallengeOption(s.request.codeVerifier)}
	if s.request.hasOfflineAccess {
		// OpenID Connect Core 1.0, section 11: without prompt=consent, an issuer ignores offline_access.
		config.Scopes = append(config.Scopes, oidc.ScopeOfflineAccess)
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	s.hasRedirected = true
	http.Redirect(w, r, config.AuthCodeURL(s.request.state, options...), http.StatusFound)
}

func (s *callbackServer) handleCallback(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	// An old tab, or any web page, can send this, so it must not end the login.
	if !isSameSecret(query.Get("state"), s.request.state) {
		s.hasSeenUnknownState = true
		writePage(w, http.StatusBadRequest, "Not logged in", "This page belongs to another login. "+retryAdvice)
		return
	}
	request := s.request
	s.request = newAuthorizationRequest(false)
	response, err := s.exchangeCode(ctx, query, request.codeVerifier)
	// An issuer may list offline_access and deny it, or the consent prompt, to this client. doctl requests neither.
	isRejected := clierror.HasKind(err, clierror.AccessDenied) && query.Get("error") != "access_denied"
	if request.hasOfflineAccess && isRejected {
		s.redirectToIssuer(w, r)
		return
	}
	var tokens Tokens
	if err == nil {
		tokens, err = s.issuer.verifyIDToken(ctx, response, request.nonce)
	}
	if err != nil {
		writePage(w, http.StatusForbidden, "Not logged in", "The login failed: "+html.EscapeString(err.Error())+".")
	} else {
		writePage(w, http.StatusOK, "Logged in", "Your command continues. You can close this window.")
	}
	select {
	case <-s.done:
	default:
		s.tokens, s.err = tokens, err
		close(s.done)
	}
}

func (s *callbackServer) exchangeCode(ctx context.Context, query url.Values, verifier string) (*oauth2.Token, error) {
	code := query.Get("code")
	if query.Has("error") || code == "" {
		errorCode := cmp.Or(query.Get("error"), "it sent no code")
		return nil, s.issuer.newRejectionError(errorCode, query.Get("error_description"), code)
	}
	response, err := s.issuer.config.Exchange(s.issuer.withHTTPClient(ctx), code, oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, s.issuer.describeError(err, code, verifier)
	}
	return response, nil
}

// newTimeoutError reports how far the login got within elapsed.
func (s *callbackServer) newTimeoutError(elapsed time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.hasSeenUnknownState:
		return clierror.New(clierror.AccessDenied,
			"the login was not finished within %s: the browser came back with the state of another login", elapsed).
			WithHint("close old login tabs, and run the command again")
	case s.hasRedirected:
		return clierror.New(clierror.AccessDenied,
			"the login was not finished within %s; its window may have been closed", elapsed).
			WithHint("run the command again; if the issuer showed an error, check that it allows the redirect to %s",
				s.issuer.config.RedirectURL)
	}
	return clierror.New(clierror.AccessDenied, "no browser came to %s within %s", s.baseURL, elapsed).
		WithHint("run the command again and open the address that it prints, or name a browser in BROWSER; " +
			"over SSH, forward the port with ssh -L")
}

// writePage sends the whole page before it returns, as the server may be closed immediately afterward.
func writePage(w http.ResponseWriter, status int, title, bodyHTML string) {
	page := fmt.Sprintf(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>%[1]s - doks-auth</title>
<body style="font: 1.1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 20vh auto 0; padding: 0 1rem">
<h1>%[1]s</h1>
<p>%[2]s</p>
`, title, bodyHTML)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page)
	_ = http.NewResponseController(w).Flush()
}
