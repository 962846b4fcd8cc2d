package cli

import (
	"github.com/spf13/cobra"

	"doks-auth/internal/clierror"
)

// newCommandGroup returns a command that only holds others. Left to cobra, a mistyped one would print help and succeed.
func newCommandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use: name, Short: short, SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			failure := newUsageError(cmd, "unknown command %q", args[0])
			for _, suggestion := range cmd.SuggestionsFor(args[0]) {
				failure = failure.WithHint("did you mean %s %s?", cmd.CommandPath(), suggestion)
			}
			return failure
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	parent.AddCommand(commands...)
	return parent
}

// requireArgCount checks the number of arguments.
func requireArgCount(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < minCount:
			return newUsageError(cmd, "an argument is missing: the form is %s", cmd.UseLine())
		case len(args) > maxCount:
			return newUsageError(cmd, "unexpected argument %q: the form is %s", args[maxCount], cmd.UseLine())
		}
		return nil
	}
}

func newUsageError(cmd *cobra.Command, format string, args ...any) *clierror.Error {
	return clierror.New(clierror.InvalidInput, format, args...).WithHint("see %s --help", cmd.CommandPath())
}
