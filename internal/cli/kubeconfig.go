package cli

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/reconcile"
	"doks-auth/internal/resolve"
)

func (a *app) newKubeconfigCommand() *cobra.Command {
	return newCommandGroup("kubeconfig", "Set up kubectl and Helm",
		a.newSaveCommand(), a.newPrintCommand(), a.newSyncCommand(),
		a.newRepairCommand(), a.newConvertCommand(), a.newRemoveCommand())
}

func (a *app) bindKubeconfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.kubeconfigPath, "kubeconfig", "", "use `FILE` in place of KUBECONFIG or ~/.kube/config")
}

func (a *app) loadKubeconfig(ctx context.Context) (*kubeconfig.Config, error) {
	paths, err := kubeconfig.ResolvePaths(a.kubeconfigPath, a.process.Getenv)
	if err != nil {
		return nil, err
	}
	return kubeconfig.Load(ctx, paths)
}

func (a *app) newReconciler() *reconcile.Reconciler {
	return &reconcile.Reconciler{Getenv: a.process.Getenv, NewProvider: a.newProvider, Cache: a.getCache()}
}

// newPlannerFunc turns a command's arguments into its planner.
type newPlannerFunc func(reconciler *reconcile.Reconciler, args []string) (reconcile.Planner, error)

// withKubeconfigEdit completes a command that calls the API and then edits the kubeconfig. noun names what it checks.
func (a *app) withKubeconfigEdit(cmd *cobra.Command, noun string, newPlanner newPlannerFunc) *cobra.Command {
	a.bindKubeconfigFlag(cmd)
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) error {
		reconciler := a.newReconciler()
		planner, err := newPlanner(reconciler, args)
		if err != nil {
			return err
		}
		config, err := a.loadKubeconfig(ctx)
		if err != nil {
			return err
		}
		run := reconciler.Apply
		isDryRun, _ := cmd.Flags().GetBool("dry-run")
		if isDryRun {
			run = reconciler.Preview
		}
		outcome, err := run(ctx, config, planner)
		plan := outcome.Plan
		if isDryRun && len(outcome.Changes) > 0 {
			a.printLine("Without --dry-run, this would be done:")
		}
		a.printChanges(outcome.Changes)
		for _, skipped := range plan.Skipped {
			a.printLine("skipped: %s", skipped)
		}
		if len(outcome.Changes) > 0 {
			a.printWarnings(plan.Warnings)
		}
		switch {
		case err != nil && len(plan.Errors) == 0:
			return err
		case err != nil:
			return append(errorList{err}, plan.Errors...)
		case len(plan.Errors) > 0:
			return errorList(plan.Errors)
		case len(outcome.Changes) == 0:
			a.printLine("nothing to change: checked %s in %s",
				formatCount(plan.CheckedCount, noun), strings.Join(config.Paths(), " and "))
		}
		return nil
	})
}

func (a *app) printChanges(changes []kubeconfig.Change) {
	for _, change := range changes {
		a.printLine("%s: %s", change.File, change.Text)
	}
}

func (a *app) printWarnings(notes []string) {
	for _, note := range notes {
		a.printDiagnostic("note: %s", note)
	}
}

func (a *app) newRepairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair CONTEXT",
		Short: "Repair one context in place",
		Long: `Repair a context that uses doks-auth or doctl. Its team, name, namespace and flags
stay, and so does the current context.

Without --to, the context keeps its cluster, under a new name if it has one, or
moves to a confirmed replacement.`,
		Example: "  doks-auth kubeconfig repair do-nyc1-prod\n  doks-auth kubeconfig repair acme-prod --to prod-green",
		Args:    requireArgCount(1, 1), ValidArgsFunction: a.completeContexts,
	}
	name := cmd.Flags().String("to", "", "move the context to the cluster `NAME` of the same team")
	_ = cmd.RegisterFlagCompletionFunc("to",
		func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return a.completeClusters(cmd, nil, prefix)
		})
	force := cmd.Flags().Bool("force", false, "allow --to although the entry's team cannot be verified")
	return a.withKubeconfigEdit(cmd, "context",
		func(r *reconcile.Reconciler, args []string) (_ reconcile.Planner, err error) {
			options := reconcile.RepairOptions{ContextName: args[0], Source: a.flags.Source, Force: *force}
			if cmd.Flags().Changed("to") {
				options.To, err = resolve.ParseSelector(*name, a.flags.Region)
			} else if a.flags.Region != "" {
				err = newUsageError(cmd, "--region needs --to")
			}
			return r.PlanRepair(options), err
		})
}

func (a *app) newRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove CONTEXT...",
		Short: "Remove contexts that use doks-auth or doctl",
		Long: "Remove contexts that use doks-auth or doctl, with their clusters and users unless\n" +
			"those are shared. A cluster's cached token is removed with its last entry.",
		Args: requireArgCount(1, math.MaxInt), ValidArgsFunction: a.completeContexts,
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := a.loadKubeconfig(cmd.Context())
			if err != nil {
				return err
			}
			outcome, err := a.newReconciler().Apply(cmd.Context(), config, reconcile.PlanRemove(args))
			a.printChanges(outcome.Changes)
			return err
		},
	}
	a.bindKubeconfigFlag(cmd)
	return cmd
}
