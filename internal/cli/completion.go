package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/reconcile"
)

// A user is waiting at the prompt.
const completionTimeout = 2 * time.Second

func (a *app) newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completion SHELL",
		Short:     "Print the completion script for bash, zsh, fish or powershell",
		Example:   "  source <(doks-auth completion bash)\n  doks-auth completion fish | source",
		Args:      requireArgCount(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.process.Stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.process.Stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.process.Stdout, true)
			case "powershell":
				return cmd.Root().GenPowerShellCompletionWithDesc(a.process.Stdout)
			}
			return newUsageError(cmd, "unknown shell %q", args[0])
		},
	}
}

func (a *app) completeClusters(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		clusters, _ := a.listClusters(ctx)
		for _, c := range clusters {
			names = append(names, c.Name)
		}
	}
	return filterCompletions(names, prefix)
}

func (a *app) completeContexts(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if config, err := a.loadKubeconfig(cmd.Context()); err == nil && len(args) == 0 {
		names = reconcile.ListContextNames(config)
	}
	return filterCompletions(names, prefix)
}

func (a *app) completeDoctlContexts(
	cmd *cobra.Command, _ []string, prefix string,
) ([]string, cobra.ShellCompDirective) {
	return filterCompletions(apitoken.ListDoctlContexts(cmd.Context(), a.process.Getenv), prefix)
}

// filterCompletions leaves out names that a shell would take for code: cobra's bash script expands what it is given.
func filterCompletions(names []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, prefix) || strings.ContainsAny(name, "$`<>") || sanitizeLine(name) != name
	})
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
