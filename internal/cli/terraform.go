package cli

import (
	"errors"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/flags"
)

func (a *app) newTerraformCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "terraform [NAME]",
		Short: "Write the provider configuration for Terraform or OpenTofu",
		Long: `Connect the kubernetes, helm and kubectl providers to a cluster, and add the guard
that denies a plan which would replace it. Run it in the root module. It needs no
network and no API token.

It reads the configuration to find the cluster, the API token's source and the
providers in use. --write writes the generated files, and replaces the connection
arguments of your provider blocks. With neither --write nor --dry-run, it prints
doks-auth.tf alone.

To select a cluster, pass --resource or --id when this state manages it, and NAME
or --name-from when another state does. For a cloud other than DigitalOcean, GKE
and AKS, pass --id, --host, --ca and --login.`,
		Example: `  doks-auth terraform --dry-run
  doks-auth terraform --write
  doks-auth terraform --write --resource digitalocean_kubernetes_cluster.blue --alias blue
  doks-auth terraform --restore-state`,
		Args: requireArgCount(0, 1), ValidArgsFunction: a.completeClusters,
		RunE: func(*cobra.Command, []string) error { return a.forwardToProvider() },
	}
	new(flags.Values).Bind(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("context", a.completeDoctlContexts)
	return cmd
}

// forwardToProvider runs the command in the provider binary, which keeps its HCL libraries out of this one.
func (a *app) forwardToProvider() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := environment.FindProviderBinary(executable)
	if err != nil {
		return err
	}
	// Flags may precede the command's name.
	index := slices.Index(a.process.Args, "terraform")
	provider := exec.Command(binary,
		slices.Concat([]string{"terraform"}, a.process.Args[:index], a.process.Args[index+1:])...)
	provider.Stdout, provider.Stderr = a.process.Stdout, a.process.Stderr
	err = provider.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if kind, isValid := clierror.ParseExitCode(exit.ExitCode()); isValid {
			return reportedError(kind)
		}
	}
	return err
}
