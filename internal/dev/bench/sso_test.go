//go:build e2e && linux

package bench_test

import (
	"testing"
	"time"

	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/dev/testenv"
)

func BenchmarkCachedSingleSignOn(b *testing.B) {
	u := testenv.NewUser(b)
	issuer, browser := fakeoidc.NewIssuer(time.Now), fakeoidc.NewBrowser(u.Dir, nil)
	defer issuer.Close()
	plain, guarded := u.AddCluster("plain"), u.AddCluster("guarded")
	u.API.UpdateCluster(guarded.ID, issuer.Require)
	ssoUser := withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1)
	ssoUser.WithEnv("BROWSER", browser.Command).
		RequireSuccess("doks-auth", "token", "guarded", "--sso-port="+testenv.FindLoginPort())
	browser.Close()
	compareSubjects(b, 300,
		newEntrySubject("issued token", withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1), plain),
		newEntrySubject("ID token", ssoUser, guarded))
}
