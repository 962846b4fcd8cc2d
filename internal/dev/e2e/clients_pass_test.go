//go:build e2e

package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"doks-auth/internal/dev/testenv"
)

// withPass moves the user's API token from the environment into a new password store, as do/api.
func withPass(u testenv.User) testenv.User {
	// The agent's socket is in this directory, so its path must be short.
	keys, err := os.MkdirTemp("", "gpg")
	u.RequireNoError(err)
	token := u.Env["DIGITALOCEAN_TOKEN"]
	u = u.WithEnv("GNUPGHOME", keys).WithEnv("DIGITALOCEAN_TOKEN", "")
	u.T.Cleanup(func() {
		u.RequireSuccess("gpgconf", "--kill", "gpg-agent")
		os.RemoveAll(keys)
	})
	u.RequireSuccess("gpg", "--batch", "--passphrase=", "--quick-generate-key", "person@example.com", "future-default")
	u.RequireSuccess("pass", "init", "person@example.com")
	insert := u.Command("pass", "insert", "--multiline", "do/api")
	insert.Stdin = strings.NewReader(token + "\nlogin: person@example.com\nexpires: never\n")
	if result := u.RunCommand(insert); result.ExitCode != 0 {
		u.T.Fatal(result.Stderr)
	}
	return u
}

func TestAPITokenFromPass(t *testing.T) {
	u := newUser(t)
	token := u.Env["DIGITALOCEAN_TOKEN"]
	prod := u.AddCluster("prod")
	u = withPass(u)
	// pass reads this with its own shell, before anything else, so it counts the runs.
	u = u.WithEnv("BASH_ENV", u.WriteFile("count-runs", `echo >>"$HOME/runs"`))
	u.WriteFile("runs", "")
	assertRunCount := func(expected int, when string) {
		t.Helper()
		u.WaitForBackground()
		if got := len(u.ReadFile("runs")); got != expected {
			t.Errorf("%s: pass ran %d times, expected %d", when, got, expected)
		}
		u.WriteFile("runs", "")
	}
	kubectl := func() testenv.Result {
		result := u.Run("kubectl", "get", "namespaces", "-v=6")
		if strings.Contains(result.Stdout+result.Stderr, token) {
			t.Error("the API token is in a message")
		}
		u.WaitForBackground()
		return result
	}
	authenticate := func() {
		t.Helper()
		if result := kubectl(); result.ExitCode != 0 {
			t.Fatal(result.Stderr)
		}
	}

	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod", "--token-command", "pass show do/api")
	assertRunCount(1, "save")
	u.RequireSuccess("doks-auth", "cache", "clear")
	authenticate()
	assertRunCount(1, "a first call")
	authenticate()
	u.RequireSuccess("helm", "list")
	u.AgeRevalidations(31 * time.Second)
	authenticate()
	assertRunCount(0, "cache hits")

	revokeTokens(u)
	u.AgeRevalidations(31 * time.Second)
	kubectl()
	authenticate()
	assertRunCount(1, "a revocation")

	// The background process may not ask for the API token, so it leaves the repair to the second command.
	u.ReplaceCluster(prod)
	u.AgeRevalidations(31 * time.Second)
	kubectl()
	u.RequireFailure("was replaced", "kubectl", "get", "namespaces")
	authenticate()
	u.RequireSuccess("doks-auth", "doctor")

	u.RequireNoError(filepath.WalkDir(u.Dir, func(path string, file fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), token) {
			t.Errorf("the API token is in %s", file.Name())
		}
		return err
	}))
}
