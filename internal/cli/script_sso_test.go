package cli_test

import (
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/dev/testenv"
)

func init() {
	registerCommand("configure-issuer", script.configureIssuer)
	registerCommand("assert-login-counts", script.assertLoginCounts)
	registerCommand("assert-valid-id-token", script.assertValidIDToken)
	registerCommand("save-page", script.savePage)
	registerCommand("occupy-port", script.occupyPort)
}

type ssoFixture struct {
	issuer  *fakeoidc.Issuer
	browser *fakeoidc.Browser
}

// ssoFixtures holds each script's ssoFixture, by its directory.
var ssoFixtures sync.Map

func (s script) getSSOFixture() ssoFixture {
	if started, ok := ssoFixtures.Load(s.Getenv("WORK")); ok {
		return started.(ssoFixture)
	}
	started := ssoFixture{fakeoidc.NewIssuer(s.api.Now), fakeoidc.NewBrowser(s.Getenv("WORK"), nil)}
	ssoFixtures.Store(s.Getenv("WORK"), started)
	s.Defer(started.issuer.Close)
	s.Defer(started.browser.Close)
	s.Setenv("ISSUER", started.issuer.URL)
	s.Setenv("CLIENT", fakeoidc.ClientID)
	s.Setenv("SSO_PORT", testenv.FindLoginPort())
	s.Setenv("BROWSER", started.browser.Command)
	return started
}

// configure-issuer [revoke] [lifetime=D] [refresh=on|denied] [invalid=FIELD] [user=deny|abandon] [unavailable=PATH]
// changes the fakeoidc.Settings; an empty value resets one. The first use starts an issuer and a browser, and sets
// $ISSUER, $CLIENT, $SSO_PORT and $BROWSER.
func (s script) configureIssuer() {
	issuer := s.getSSOFixture().issuer
	if len(s.args) > 0 && s.args[0] == "revoke" {
		issuer.Revoke()
	}
	issuer.Configure(func(settings *fakeoidc.Settings) {
		fields := map[string]*string{
			"refresh": &settings.Refresh, "invalid": &settings.InvalidField,
			"user": &settings.UserAction, "unavailable": &settings.UnavailablePrefix,
		}
		for key, value := range s.options {
			switch {
			case key == "lifetime":
				settings.Lifetime = s.parseDuration(value)
			case fields[key] == nil:
				s.Fatalf("unknown setting %s", key)
			default:
				*fields[key] = value
			}
		}
	})
}

// assert-login-counts [windows=N] [logins=N] [refreshes=N] checks what happened since the last check. The default is 0.
func (s script) assertLoginCounts() {
	windows, counts := s.getSSOFixture().browser.TakeWindows(), s.getSSOFixture().issuer.TakeCounts()
	got := map[string]int{"windows": windows, "logins": counts.Logins, "refreshes": counts.Refreshes}
	expected := map[string]int{"windows": 0, "logins": 0, "refreshes": 0}
	for key, value := range s.options {
		expected[key] = s.parseInt(value)
	}
	if !maps.Equal(got, expected) {
		s.Fatalf("got %v", got)
	}
}

// assert-valid-id-token VAR ARGS... runs token ARGS on $SSO_PORT, and checks that the result is an ID token for
// cluster $VAR.
func (s script) assertValidIDToken() {
	stdout, stderr := s.runBinary(0, append([]string{"token", "--sso-port=" + s.Getenv("SSO_PORT")}, s.args[1:]...))
	credential, err := testenv.ParseCredential(stdout)
	s.Check(err)
	if !s.api.AcceptsIDToken(s.Getenv(s.args[0]), credential.Token) {
		s.Fatalf("the cluster does not accept the token")
	}
	if strings.Contains(stdout+stderr, fakeoidc.SecretPrefix) || strings.Contains(stderr, credential.Token) {
		s.Fatalf("a secret is in the output")
	}
	if offset, _ := time.ParseDuration(s.Getenv("CLOCK")); time.Until(credential.ExpirationTimestamp.Time) <= offset {
		s.Fatalf("the token claims to have expired")
	}
}

// save-page FILE saves the last page that the browser showed.
func (s script) savePage() {
	s.Check(os.WriteFile(s.MkAbs(s.args[0]), []byte(s.getSSOFixture().browser.Page()), 0o600))
}

// occupy-port PORT listens on a port of 127.0.0.1 until the script ends.
func (s script) occupyPort() {
	listener, err := net.Listen("tcp", "127.0.0.1:"+s.args[0])
	s.Check(err)
	s.Defer(func() { listener.Close() })
}
