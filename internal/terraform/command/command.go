// Package command runs doks-auth terraform, which doks-auth forwards to the provider binary.
package command

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/adopt"
	"doks-auth/internal/terraform/environment"
)

// Run runs the command in the current directory, and returns its exit code. args follow the word terraform.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	err := runCommand(ctx, args, stdout, stderr)
	if err == nil {
		return 0
	}
	failure := clierror.From(err)
	fmt.Fprintln(stderr, "doks-auth: error: "+apitoken.Redact(failure.Message))
	for _, hint := range failure.Hints {
		fmt.Fprintln(stderr, "doks-auth: hint: "+apitoken.Redact(hint))
	}
	return failure.Kind.ExitCode()
}

func runCommand(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	values, given, err := parseArguments(args)
	if err != nil {
		return err
	}
	if values.RestoreState {
		if values.Write || values.DryRun {
			return newUsageError("--restore-state excludes --write and --dry-run")
		}
		return restoreState(ctx, values.Source, stdout)
	}
	p, err := newPlan(ctx, given)
	if err != nil {
		return err
	}
	for _, warning := range p.warnings {
		fmt.Fprintln(stderr, "doks-auth: warning: "+warning)
	}
	changes := slices.Concat(p.edits, p.generated)
	switch {
	case values.DryRun:
		_, err = io.WriteString(stdout, adopt.FormatDiff(changes))
	case values.Write:
		if err := adopt.WriteChanges(".", changes); err != nil {
			return err
		}
		_, err = io.WriteString(stdout, formatSummary(p.clusters, changes))
	default:
		needed := "the provider's declaration and launchers"
		if len(p.edits) > 0 {
			needed += ", and edits to " + strings.Join(listPaths(p.edits), ", ")
		}
		fmt.Fprintf(stderr, "doks-auth: this file also needs %s; to write them all, add --write\n", needed)
		_, err = io.WriteString(stdout, p.configuration)
	}
	return err
}

func formatSummary(clusters []string, changes []adopt.Change) string {
	var summary strings.Builder
	for _, cluster := range clusters {
		summary.WriteString("cluster: " + cluster + "\n")
	}
	if len(changes) == 0 {
		return summary.String() + "no file changed\n"
	}
	for _, path := range listPaths(changes) {
		summary.WriteString("wrote " + path + "\n")
	}
	return summary.String() + "next, with no other change: terraform init && terraform apply\n"
}

// listPaths names the launchers by their directory.
func listPaths(changes []adopt.Change) []string {
	var paths []string
	for _, change := range changes {
		path := filepath.ToSlash(change.Path)
		if strings.HasPrefix(path, environment.MirrorDirectory) {
			path = environment.MirrorDirectory + "/" + environment.ProviderHost
		}
		paths = append(paths, path)
	}
	return slices.Compact(paths)
}

func newUsageError(format string, args ...any) error {
	return clierror.New(clierror.InvalidInput, format, args...).WithHint("see doks-auth terraform --help")
}
