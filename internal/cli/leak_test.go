package cli_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeoidc"
)

// A few digits after the prefix tell a token, or part of one, from a hint that names the prefix.
var (
	anyToken        = regexp.MustCompile(`do[a-z]_v1_[0-9a-f]{4}|eyJ[\w-]+\.eyJ|` + fakeoidc.SecretPrefix)
	forbiddenSecret = regexp.MustCompile(`dop_v1_[0-9a-f]{4}|` + fakeoidc.SecretPrefix)
)

// hasLeak allows one token: a cluster's, on the stdout of doks-auth token or doks-auth kubeconfig print --static.
func hasLeak(args []string, stdout, stderr string) bool {
	isStaticPrint := len(args) > 2 && args[0] == "kubeconfig" && args[1] == "print" && slices.Contains(args, "--static")
	if isStaticPrint || len(args) > 0 && args[0] == "token" {
		return forbiddenSecret.MatchString(stdout) || anyToken.MatchString(stderr)
	}
	return anyToken.MatchString(stdout + stderr)
}

func TestHasLeak(t *testing.T) {
	const hint = "hint: it starts with dop_v1_\n"
	for _, c := range []struct {
		command, stdout, stderr string
		expected                bool
	}{
		{"token", "doo_v1_12ab", hint, false},
		{"token", "", "error: dop_v1_12ab is odd\n" + hint, true},
		{"token", "", "doo_v1_12ab", true},
		{"token", "dop_v1_12ab", "", true},
		{"doctor", "doo_v1_12ab", "", true},
		{"kubeconfig print prod --static", "doo_v1_12ab", "", false},
		{"kubeconfig print prod --static", "", "doo_v1_12ab", true},
		{"kubeconfig print prod --static", "dop_v1_12ab", "", true},
		{"kubeconfig print prod", "doo_v1_12ab", "", true},
		{"kubeconfig save prod --static", "doo_v1_12ab", "", true},
		{"exec prod -- cat kubeconfig", "doo_v1_12ab", "", true},
	} {
		if actual := hasLeak(strings.Fields(c.command), c.stdout, c.stderr); actual != c.expected {
			t.Errorf("%+v: got %t", c, actual)
		}
	}
}
