package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doctor"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

func (a *app) newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [NAME | CONTEXT]",
		Short: "Find out why authentication fails",
		Long: `Run checks from the API token to the API server, and name the first that fails,
with its fix. It examines a cluster or a kubeconfig context, and by default
the current context.

It issues one 15-minute token and opens no browser. Its output holds no secret.`,
		Args: requireArgCount(0, 1),
	}
	a.bindKubeconfigFlag(cmd)
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) (err error) {
		runner := doctor.Runner{
			Source: a.flags.Source, Reconciler: a.newReconciler(), Getenv: a.process.Getenv, Cache: a.getCache(),
			Now: a.process.Now, IsTerminal: isTerminal(a.process.Stderr),
		}
		// With no home there is no kubeconfig to examine.
		paths, _ := kubeconfig.ResolvePaths(a.kubeconfigPath, a.process.Getenv)
		runner.Config, runner.ConfigErr = kubeconfig.Load(ctx, paths)
		if len(args) == 1 {
			runner.Context = args[0]
			runner.Selector, err = resolve.ParseSelector(args[0], a.flags.Region)
			if err != nil {
				return err
			}
		} else if runner.Config != nil {
			runner.Context = runner.Config.CurrentContext()
		}

		var firstFailure doctor.CheckResult
		runner.Run(ctx, func(result doctor.CheckResult) {
			status, name := result.Status, result.Name
			for line := range strings.SplitSeq(result.Detail, "\n") {
				a.printLine("%-4s  %-12s  %s", status, name, line)
				status, name = "", ""
			}
			if firstFailure.Err == nil {
				firstFailure = result
			}
		})
		if firstFailure.Err == nil {
			return nil
		}
		failure := clierror.From(firstFailure.Err)
		a.printLine("")
		a.printLine("The first failed check is the %s:", firstFailure.Name)
		for _, hint := range failure.Hints {
			a.printLine("  %s", hint)
		}
		return reportedError(failure.Kind)
	})
}
