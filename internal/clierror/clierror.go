// Package clierror defines typed errors, each with its cause and the next step.
package clierror

import (
	"errors"
	"fmt"

	"al.essio.dev/pkg/shellescape"
)

// Kind groups the errors that a caller handles alike.
type Kind int

// The kinds of error. Each has an exit code of its own.
const (
	Other Kind = iota
	InvalidInput
	NoAPIToken
	AccessDenied
	ClusterNotFound
	Ambiguous
	NotReady
	Unavailable
	ServerMismatch
	UnsafePlan
)

// Error is an error worded for the user. SSO session files store it, so its tags and the Kind values are fixed.
type Error struct {
	Kind    Kind     `json:"Kind"`
	Message string   `json:"Message"`
	Hints   []string `json:"Hints"`
}

// New returns an error whose message is lower case and has no full stop.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// WithHint adds a line that names the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hints = append(e.Hints, fmt.Sprintf(format, args...))
	return e
}

func (e *Error) Error() string { return e.Message }

// From returns the kind, whole message and hints of err, which must not be nil.
func From(err error) *Error {
	result := &Error{Message: err.Error()}
	if inner, ok := errors.AsType[*Error](err); ok {
		result.Kind = inner.Kind
		result.Hints = append(result.Hints, inner.Hints...)
	}
	return result
}

// HasKind reports whether err is an error of that kind.
func HasKind(err error, kind Kind) bool {
	return err != nil && From(err).Kind == kind
}

// FormatCommand renders a doks-auth command line that is safe to paste into a shell.
func FormatCommand(args ...string) string {
	return "doks-auth " + QuoteArgs(args...)
}

// QuoteArgs joins args so that a shell reads each as literal text.
func QuoteArgs(args ...string) string { return shellescape.QuoteCommand(args) }

// ExitCode returns the exit code of a command that fails with this kind of error.
func (k Kind) ExitCode() int { return int(k) + 1 }

// ParseExitCode is the inverse of Kind.ExitCode. isValid is false if no Kind has the code.
func ParseExitCode(code int) (kind Kind, isValid bool) {
	kind = Kind(code - 1)
	return kind, Other <= kind && kind <= UnsafePlan
}
