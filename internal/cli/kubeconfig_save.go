package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"doks-auth/internal/clierror"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/reconcile"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

func (a *app) newSaveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save NAME",
		Short: "Add or update a context that follows a cluster's name",
		Long: `Add or update a context for the cluster that has NAME. When that cluster is
replaced, the entry repairs itself. No token is written to the kubeconfig.

Saving again changes only what the flags ask for. doctl's entry for the same
cluster is taken over after a backup. Any other conflict needs --force.`,
		Example: `  doks-auth kubeconfig save prod
  doks-auth kubeconfig save prod --context acme --alias acme-prod --namespace web
  doks-auth kubeconfig save --all`,
	}
	var options reconcile.SaveOptions
	complete := a.bindSaveFlags(cmd, &options, new(token.Flags))
	flags := cmd.Flags()
	all := flags.Bool("all", false, "save every cluster in place of NAME, and leave the current context")
	flags.BoolVar(&options.SetCurrentContext, "set-current-context", true, "make it the current context")
	flags.BoolVar(&options.Force, "force", false,
		"overwrite what has the same names but is for something else, after a backup")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !*all {
			return requireArgCount(1, 1)(cmd, args)
		}
		setsCurrentContext := flags.Changed("set-current-context") && options.SetCurrentContext
		if len(args) > 0 || flags.Changed("alias") || setsCurrentContext {
			return newUsageError(cmd, "--all goes with no NAME, --alias or --set-current-context")
		}
		options.SetCurrentContext = false
		return nil
	}
	return a.withKubeconfigEdit(cmd, "context",
		func(r *reconcile.Reconciler, args []string) (reconcile.Planner, error) {
			err := complete(args)
			return r.PlanSave(options), err
		})
}

func (a *app) newPrintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "print NAME",
		Short: "Print the entry that save would add, as a whole kubeconfig",
		Example: `  doks-auth kubeconfig print prod > prod.kubeconfig
  doks-auth kubeconfig print prod --portable > team.kubeconfig
  doks-auth kubeconfig print prod --static --ttl 24h > flux.kubeconfig`,
		Args: requireArgCount(1, 1),
	}
	var options reconcile.SaveOptions
	var tokenFlags token.Flags
	complete := a.bindSaveFlags(cmd, &options, &tokenFlags)
	isStatic := cmd.Flags().Bool("static", false, "write a new token in place of the plugin, for clients that run none")
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) error {
		if err := complete(args); err != nil {
			return err
		}
		if *isStatic {
			return a.printStaticKubeconfig(ctx, cmd, options, tokenFlags)
		}
		options.SetCurrentContext = true
		reconciler := a.newReconciler()
		content, err := kubeconfig.Render(func(config *kubeconfig.Config) error {
			outcome, err := reconciler.Preview(ctx, config, reconciler.PlanSave(options))
			a.printWarnings(outcome.Plan.Warnings)
			return cmp.Or(err, cmp.Or(outcome.Plan.Errors...))
		})
		if err != nil {
			return err
		}
		_, err = a.process.Stdout.Write(content)
		return err
	})
}

func (a *app) printStaticKubeconfig(
	ctx context.Context, cmd *cobra.Command, options reconcile.SaveOptions, flags token.Flags,
) error {
	for _, name := range []string{"portable", "follow", "recheck"} {
		if cmd.Flags().Changed(name) {
			return newUsageError(cmd, "--%s configures the plugin, which --static omits", name)
		}
	}
	provider, err := a.loadProvider(ctx)
	if err != nil {
		return err
	}
	// A cached token may have only a sixth of --ttl left.
	flags.Refresh = true
	result, err := a.getCurrentToken(ctx, provider, options.Selector, flags, cmd.Flags().Changed("timeout"))
	if err != nil {
		return err
	}
	config := newSingleContext(result, options.Namespace)
	config.name = cmp.Or(options.Alias, config.name)
	content, err := config.render()
	if err != nil {
		return err
	}
	if _, err := a.process.Stdout.Write(content); err != nil {
		return err
	}
	a.printDiagnostic("the token for cluster %s expires at %s",
		result.Resolution.Cluster, result.Record.Expiry.UTC().Format(time.RFC3339))
	return nil
}

func validatePrintable(flagNames, value string) error {
	if !utf8.ValidString(value) || sanitizeLine(value) != value {
		return clierror.New(clierror.InvalidInput, "%s holds a character that cannot be printed", flagNames).
			WithHint("remove it")
	}
	return nil
}

// bindSaveFlags adds the flags of save and print. Once they are parsed, its result completes the options.
func (a *app) bindSaveFlags(
	cmd *cobra.Command, options *reconcile.SaveOptions, tokenFlags *token.Flags,
) func(args []string) error {
	cmd.Flags().StringVar(&options.Alias, "alias", "",
		"call the context, cluster and user `NAME` in place of do-REGION-NAME")
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", "", "make `NAME` the context's namespace")
	readEntryOptions := a.bindEntryFlags(cmd, tokenFlags)
	return func(args []string) (err error) {
		options.Alias, options.Namespace = strings.TrimSpace(options.Alias), strings.TrimSpace(options.Namespace)
		if err := validatePrintable("--alias or --namespace", options.Alias+options.Namespace); err != nil {
			return err
		}
		options.EntryOptions, err = readEntryOptions()
		if err != nil {
			return err
		}
		options.RepeatedFlags = formatChangedFlags(cmd, func(name string) bool {
			return !slices.Contains([]string{"alias", "all", "region"}, name)
		})
		options.Selector.Region = a.flags.Region
		if len(args) > 0 {
			options.Selector, err = resolve.ParseSelector(args[0], a.flags.Region)
		}
		return err
	}
}

// bindEntryFlags adds the flags that set how an entry authenticates. Once they are parsed, its result reads them.
func (a *app) bindEntryFlags(cmd *cobra.Command, tokenFlags *token.Flags) func() (reconcile.EntryOptions, error) {
	tokenFlags.BindEntryFlags(cmd.Flags())
	portable := cmd.Flags().Bool("portable", false,
		"write an entry that also works for teammates, in CI and from dotfiles")
	return func() (reconcile.EntryOptions, error) {
		options := reconcile.EntryOptions{Source: a.flags.Source}
		options.FlagArgs = formatChangedFlags(cmd, func(name string) bool {
			return slices.Contains(token.EntryFlagNames, name)
		})
		if cmd.Flags().Changed("portable") {
			options.Portable = portable
		}
		return options, tokenFlags.Validate()
	}
}

// formatChangedFlags returns the flags on the command line that pass the filter.
func formatChangedFlags(cmd *cobra.Command, filter func(name string) bool) (args []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if filter(flag.Name) {
			args = append(args, entry.FormatFlag(flag, flag.Value.String()))
		}
	})
	return args
}
