package cli_test

import (
	"errors"
	"os/exec"
	"strings"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func init() {
	registerCommand("assert-exit-code", script.assertExitCode)
	registerCommand("assert-valid-token", script.assertValidToken)
}

// runBinary runs doks-auth, checks its exit code, and returns stdout and stderr.
func (s script) runBinary(expected int, args []string) (stdout, stderr string) {
	code := 0
	err := s.Exec("doks-auth", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	s.Check(err)
	stdout, stderr = s.ReadFile("stdout"), s.ReadFile("stderr")
	if code != expected {
		s.Fatalf("exit %d, expected %d", code, expected)
	}
	return stdout, stderr
}

// assert-exit-code CODE ARGS... checks a failure: it must name a next step, and only a command that reports may print.
func (s script) assertExitCode() {
	stdout, stderr := s.runBinary(s.parseInt(s.args[0]), s.args[1:])
	reports := s.args[1] == "doctor" || s.args[1] == "check-plan" && s.args[0] == "10" ||
		s.args[1] == "kubeconfig" && (s.args[2] == "sync" || s.args[2] == "convert")
	if !reports && (stdout != "" || !strings.Contains(stderr, "doks-auth: hint: ")) {
		s.Fatalf("a failure must leave stdout empty and give a hint")
	}
}

// assert-valid-token VAR ARGS... runs token ARGS, and checks that cluster $VAR accepts the result for as long as it
// claims.
func (s script) assertValidToken() {
	stdout, stderr := s.runBinary(0, append([]string{"token"}, s.args[1:]...))
	credential, err := testenv.ParseCredential(stdout)
	s.Check(err)
	if !s.api.AcceptsToken(s.Getenv(s.args[0]), credential.Token) {
		s.Fatalf("the cluster does not accept the token")
	}
	if stderr != "" && !strings.Contains(strings.Join(s.args, " "), "--verbose") {
		s.Fatalf("success must be silent")
	}
	offset, _ := time.ParseDuration(s.Getenv("CLOCK"))
	claimed := time.Until(credential.ExpirationTimestamp.Time) - offset
	grant, _ := s.api.GetGrant(credential.Token)
	s.api.Configure(func(settings *fakeapi.Settings) { offset = settings.Skew })
	if left := time.Until(grant.Expires) - offset; claimed <= 0 || claimed >= left {
		s.Fatalf("the token claims %s but has %s left", claimed, left)
	}
}
