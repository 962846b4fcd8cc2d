package cli

import (
	"errors"
	"strings"
	"unicode"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/tokencache"
)

var kindDescriptions = [...]string{
	clierror.Other:           "a failure that has no code of its own",
	clierror.InvalidInput:    "bad usage or unreadable input",
	clierror.NoAPIToken:      "no API token was found",
	clierror.AccessDenied:    "the API token is rejected or lacks a scope, or a single sign-on failed",
	clierror.ClusterNotFound: "no cluster has that name",
	clierror.Ambiguous:       "several clusters have that name",
	clierror.NotReady:        "the cluster is not ready yet",
	clierror.Unavailable:     "the API is unreachable, failing or rate-limiting",
	clierror.ServerMismatch:  "the caller's server is not that cluster's endpoint",
	clierror.UnsafePlan:      "check-plan found a danger",
}

// DescribeExitCodes returns the meaning of each exit code, for the manual.
func DescribeExitCodes() []string {
	meanings := make([]string, len(kindDescriptions)+1)
	meanings[0] = "success"
	for kind, description := range kindDescriptions {
		meanings[clierror.Kind(kind).ExitCode()] = description
	}
	return meanings
}

// errorList are the failures of a command that continues after each. The first decides the exit code.
type errorList []error

func (p errorList) Error() string { return errors.Join(p...).Error() }

// reportedError ends a command whose result has already reported the failure.
type reportedError clierror.Kind

func (reportedError) Error() string { return "see the report" }

func (a *app) reportError(err error) int {
	if kind, ok := errors.AsType[reportedError](err); ok {
		return clierror.Kind(kind).ExitCode()
	}
	all, ok := errors.AsType[errorList](err)
	if !ok {
		all = errorList{err}
	}
	for _, err := range all {
		for _, line := range formatErrorLines(clierror.From(err)) {
			a.printDiagnostic("%s", line)
		}
	}
	return clierror.From(all[0]).Kind.ExitCode()
}

func formatErrorLines(failure *clierror.Error) []string {
	lines := []string{sanitizeLine("error: " + failure.Message)}
	for _, hint := range failure.Hints {
		lines = append(lines, sanitizeLine("hint: "+hint))
	}
	return lines
}

// recordFailure keeps a failure for doctor, and passes it on.
func (a *app) recordFailure(err error) error {
	if err != nil {
		failure := clierror.From(err)
		a.getCache().PutLastFailure(tokencache.Failure{
			At:       a.process.Now(),
			Command:  sanitizeLine(clierror.FormatCommand(a.process.Args[:min(len(a.process.Args), 2)]...)),
			ExitCode: failure.Kind.ExitCode(), Lines: formatErrorLines(failure),
		})
	}
	return err
}

// sanitizeLine keeps tokens and terminal control codes out of a line that holds outside text.
func sanitizeLine(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, apitoken.Redact(line))
}
