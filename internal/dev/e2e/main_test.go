//go:build e2e

// Package e2e_test drives real kubectl, Helm, Terraform and OpenTofu against real API servers. Run it with make e2e.
package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"doks-auth/internal/dev/testenv"
)

var kubernetes *testenv.Kubernetes

func TestMain(m *testing.M) {
	var err error
	if kubernetes, err = testenv.StartKubernetes(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := testenv.Main(m)
	kubernetes.Stop()
	os.Exit(code)
}

func newUser(t *testing.T) testenv.User {
	t.Parallel()
	return kubernetes.NewUser(t)
}

func getProjectPath(u testenv.User, name string) string {
	path, err := filepath.Abs(filepath.Join(testenv.Root, name))
	u.RequireNoError(err)
	return path
}

// revokeTokens outwaits the 10 seconds for which kube-apiserver remembers an accepted token.
func revokeTokens(u testenv.User) {
	u.API.RevokeIssuedTokens()
	time.Sleep(11 * time.Second)
}
