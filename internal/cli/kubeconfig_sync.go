package cli

import (
	"github.com/spf13/cobra"

	"doks-auth/internal/reconcile"
	"doks-auth/internal/token"
)

func (a *app) newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Point doks-auth's entries at today's clusters",
		Long: `Point each entry whose cluster was replaced at the new one, and repair one whose
doks-auth has moved. Where it is not sure which cluster an entry should use, it
prints the repair command for each choice.

Each entry names its own API token. A flag that names a source, or --region,
limits the run to the entries that have it.`,
		Args: requireArgCount(0, 0),
	}
	options := bindBatchFlags(cmd)
	return a.withKubeconfigEdit(cmd, "doks-auth user",
		func(r *reconcile.Reconciler, _ []string) (reconcile.Planner, error) {
			options.Region = a.flags.Region
			return r.PlanSync(a.flags.Source, *options), nil
		})
}

func (a *app) newConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert",
		Short: "Turn doctl's entries into doks-auth's",
		Long: `Turn doctl's entries into doks-auth's, after making a backup. Names and namespaces stay,
and so does each entry's doctl auth context unless a flag names another source.`,
		Args: requireArgCount(0, 0),
	}
	options, readEntryOptions := bindBatchFlags(cmd), a.bindEntryFlags(cmd, new(token.Flags))
	return a.withKubeconfigEdit(cmd, "doctl user",
		func(r *reconcile.Reconciler, _ []string) (reconcile.Planner, error) {
			entryOptions, err := readEntryOptions()
			options.Region = a.flags.Region
			return r.PlanConvert(entryOptions, *options), err
		})
}

func bindBatchFlags(cmd *cobra.Command) *reconcile.BatchOptions {
	options := new(reconcile.BatchOptions)
	cmd.Flags().BoolVar(&options.Prune, "prune", false, "remove entries whose cluster is gone, after making a backup")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would change, and change nothing")
	return options
}
