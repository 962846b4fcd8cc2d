// Package integration_test tests what only real processes of the built binary can show: races, kills and limits.
package integration_test

import (
	"os"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func assertValidToken(u testenv.User, cluster fakeapi.Cluster, result testenv.Result) {
	u.T.Helper()
	credential, err := testenv.ParseCredential(result.Stdout)
	if err != nil || !u.API.AcceptsToken(cluster.ID, credential.Token) {
		u.T.Errorf("no valid token: exit %d, %v\n%s", result.ExitCode, err, result.Stderr)
	}
}

// waitForAPIRequest returns once the API has received a request.
func waitForAPIRequest(u testenv.User) {
	u.T.Helper()
	for range 1000 {
		if u.API.TakeCounts().Requests > 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	u.T.Fatal("the API received no request")
}
