package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterstate"
	"doks-auth/internal/token"
)

// withAPIFlags completes a command with the flags of every command that calls the API, and runs it under their
// deadline.
func (a *app) withAPIFlags(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	a.flags.BindFlags(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("context", a.completeDoctlContexts)
	if strings.Contains(cmd.Use, "NAME") {
		cmd.ValidArgsFunction = a.completeClusters
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if a.flags.Timeout <= 0 {
			return newUsageError(cmd, "--timeout must be more than zero")
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), a.flags.Timeout)
		defer cancel()
		return a.explainContextFlag(ctx, run(ctx, args))
	}
	return cmd
}

func (a *app) newProvider(credential apitoken.Credential) *token.Provider {
	a.logf("using the API token from %s", credential.Origin)
	state := clusterstate.Store{Directory: a.process.StateDirectory}
	return token.NewProvider(credential, a.getCache(), state, a.process.Now)
}

// loadProvider returns a provider for the API token that the flags name, ready for API requests.
func (a *app) loadProvider(ctx context.Context) (*token.Provider, error) {
	credential, err := apitoken.Load(ctx, a.flags.Source, a.process.Getenv)
	if err != nil {
		return nil, err
	}
	return a.newProvider(credential), nil
}

// explainContextFlag corrects the hint of an error if --context names a kubeconfig context, as it does for kubectl.
func (a *app) explainContextFlag(ctx context.Context, err error) error {
	name := a.flags.Source.Context
	if name == "" || !clierror.HasKind(err, clierror.NoAPIToken) {
		return err
	}
	if config, loadErr := a.loadKubeconfig(ctx); loadErr != nil || config.Contexts.Get(name) == nil {
		return err
	}
	return clierror.New(clierror.NoAPIToken,
		"--context takes a doctl auth context, but %q is a kubeconfig context: %v", name, err).
		WithHint("omit --context, or pass a name that doctl auth list shows")
}
