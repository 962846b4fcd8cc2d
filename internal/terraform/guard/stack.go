package guard

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/environment"
)

// Stack describes the configuration that has the guard, so that a suggested command works in it.
type Stack struct {
	// Program is terraform or tofu.
	Program string
	Names   environment.Names
	// Module is the address of the module that has the generated file, with a final dot. It is empty for the root.
	Module string
	// Address is the cluster's resource or module within Module, or an expression. It is empty if another state has it.
	Address      string
	IsOtherCloud bool
	// Command runs doks-auth, and SourceArgs select its API token.
	Command    string
	SourceArgs []string
}

// GuardAddress returns the guard's absolute address.
func (s Stack) GuardAddress() string {
	return s.Module + environment.GuardType + "." + s.Names.Resource()
}

func (s Stack) isClusterResource() bool {
	resourceType, _, _ := strings.Cut(s.Address, ".")
	return strings.HasSuffix(resourceType, "_cluster")
}

// formatConsent completes a sentence with the way to give consent for the cluster.
func (s Stack) formatConsent(id string) string {
	if s.Module != "" {
		return fmt.Sprintf("add this argument to %s for one apply:\n  %s = %q",
			strings.TrimSuffix(s.Module, "."), s.Names.Variable(), id)
	}
	return fmt.Sprintf("add its ID to your command, as in:\n  %s apply -var %s=%s", s.Program, s.Names.Variable(), id)
}

// FormatClusterFirstCommand returns the command that applies the cluster and its guard alone. consent may be empty.
func (s Stack) FormatClusterFirstCommand(consent string) string {
	command := s.Program + " apply -target=" + s.GuardAddress()
	if consent != "" && s.Module == "" {
		command += " -var " + s.Names.Variable() + "=" + consent
	}
	return command
}

func (s Stack) formatRestoreCommand() string {
	return shellescape.QuoteCommand(append([]string{s.Command, "terraform", "--restore-state"}, s.SourceArgs...))
}

// NewRestoreError reports that a failed replacement has removed a live cluster's resources from the state.
func (s Stack) NewRestoreError(id string) error {
	return clierror.New(clierror.UnsafePlan,
		"cluster %s was not replaced, but the state no longer has the resources inside it", id).
		WithHint("The guard has a snapshot of them. To restore them, run:\n  %s", s.formatRestoreCommand())
}

// NewDestroyError reports a destroy that could leave the cluster running while the state loses its resources.
func (s Stack) NewDestroyError(id, cause string) error {
	return clierror.New(clierror.UnsafePlan, "this destroy of cluster %s %s", id, cause).
		WithHint("Run it with no other option. If that is denied, apply the fix that its error names:\n  %s destroy",
			s.Program)
}

// HasAddress reports whether Address is that of a resource or a module, and not some other expression.
func (s Stack) HasAddress() bool {
	return s.isClusterResource() || strings.HasPrefix(s.Address, "module.")
}
