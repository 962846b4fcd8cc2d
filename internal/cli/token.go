package cli

import (
	"context"

	"github.com/spf13/cobra"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterexec"
	"doks-auth/internal/entry"
	"doks-auth/internal/execcredential"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/reconcile"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// backgroundFlag marks a background revalidation. Its value is the client's --kubeconfig flag, which may be empty.
const backgroundFlag = "background-for"

type tokenOptions struct {
	flags token.Flags
	saved entry.Saved
	// clientKubeconfig is the value of backgroundFlag.
	clientKubeconfig         string
	isBackground, hasTimeout bool
	// isUnderExec forbids a background process, which could outlive doks-auth exec.
	isUnderExec bool
}

func (a *app) newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token [NAME]",
		Short: "Print a token for a cluster, as an ExecCredential",
		Long: `Print a short-lived token for the cluster that has NAME now. kubectl, Helm and
Terraform's providers run this as an exec credential plugin. With no NAME, the
cluster is the one at the caller's server.

Before a kubectl or Helm command that may write, the name is revalidated with
DigitalOcean. A read-only command gets a cached token at once. If the caller's
server is known and is not that cluster, no token is printed.`,
		Example: "  doks-auth token prod\n  doks-auth token tag:preview-42 --context staging --verbose",
		Args:    requireArgCount(0, 1),
	}
	var options tokenOptions
	flags := cmd.Flags()
	options.flags.BindFlags(flags)
	options.saved.BindFlags(flags)
	flags.StringVar(&options.clientKubeconfig, backgroundFlag, "", "")
	flags.Lookup(backgroundFlag).Hidden = true
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) error {
		if execCache := a.process.Getenv(clusterexec.CacheVariable); execCache != "" {
			a.process.CacheDirectory, options.isUnderExec = execCache, true
			defer clusterexec.RemoveOrphanedCache(execCache)
		}
		if options.flags.NoCache {
			a.process.CacheDirectory = ""
		}
		options.isBackground, options.hasTimeout = flags.Changed(backgroundFlag), flags.Changed("timeout")
		if options.isBackground {
			return a.runToken(ctx, args, options)
		}
		return a.recordFailure(a.runToken(ctx, args, options))
	})
}

// runToken parses the request, gets a token, and prints it.
func (a *app) runToken(ctx context.Context, args []string, options tokenOptions) error {
	execInfo := a.process.Getenv(execcredential.InfoVariable)
	execRequest, err := execcredential.ParseRequest(execInfo)
	if err != nil {
		return err
	}
	request, err := a.newTokenRequest(args, options, execRequest)
	if err != nil {
		return err
	}
	credential, err := apitoken.ResolveSource(ctx, a.flags.Source, a.process.Getenv)
	if err != nil {
		return err
	}
	provider := a.newProvider(credential)

	// Only a Kubernetes client sets execInfo, and only such a client reruns a failing plugin at once.
	cachesFailure := execInfo != "" && !request.IsBackground
	failureKey := tokencache.NewKey(append([]string{execInfo, credential.CacheIdentity()}, a.process.Args...)...)
	if cachesFailure {
		if err := provider.Cache.GetClientFailure(request.Client.PID, failureKey, a.process.Now()); err != nil {
			return err
		}
	}
	result, err := a.getTokenForEntry(ctx, provider, request, options.saved)
	if err != nil && cachesFailure {
		provider.Cache.PutClientFailure(request.Client.PID, failureKey, clierror.From(err), a.process.Now())
	}
	if err != nil || request.IsBackground {
		return err
	}

	if !options.isUnderExec {
		provider.StartBackgroundIfDue(request, result, func() (int, error) {
			flag := "--" + backgroundFlag + "=" + kubeconfig.FindKubeconfigFlag(request.Client.Args)
			return a.process.StartDetached(append([]string{flag}, a.process.Args...)...)
		})
	}
	// Some clients read stderr as part of the response.
	if request.Interaction.IsTerminal {
		a.printTokenNotices(provider, result)
	}
	return execRequest.WriteResponse(a.process.Stdout, result.Record.Token, token.GetReportedExpiry(result.Record))
}

func (a *app) newTokenRequest(
	args []string, options tokenOptions, execRequest execcredential.Request,
) (request token.Request, err error) {
	request = token.Request{
		Saved: options.saved.GetCluster(), Server: getCallerServer(options.flags, execRequest), Flags: options.flags,
		StartedAt: a.process.Now(), IsBackground: options.isBackground,
	}
	if options.isBackground {
		request.Client.Args = []string{"--kubeconfig=" + options.clientKubeconfig}
	} else {
		request.Client = token.IdentifyClient(a.process.ParentPID, a.process.Inspect)
		request.Interaction = a.newInteraction(options.hasTimeout)
	}
	switch {
	case len(args) > 0:
		request.Selector, err = resolve.ParseSelector(args[0], a.flags.Region)
	case !request.Server.IsKnown() || a.flags.Region != "" || request.Saved.ID != "":
		err = clierror.New(clierror.InvalidInput,
			"the argument NAME is missing, and the caller's server cannot replace it").
			WithHint("pass NAME, or else only --server or provideClusterInfo: true; see doks-auth token --help")
	}
	if err != nil {
		return request, err
	}
	return request, options.flags.Validate()
}

func (a *app) newInteraction(hasTimeout bool) token.Interaction {
	return token.Interaction{
		Getenv: a.process.Getenv, Notify: a.printDiagnostic, IsTerminal: isTerminal(a.process.Stderr),
		ExtendTimeout: !hasTimeout,
	}
}

func getCallerServer(flags token.Flags, execRequest execcredential.Request) apiserver.Server {
	cluster := execRequest.Cluster
	server := apiserver.Server{URL: cluster.Server, TLSServerName: cluster.TLSServerName, ProxyURL: cluster.ProxyURL}
	if flags.ServerURL != "" {
		server.URL = flags.ServerURL
	} else if !cluster.InsecureSkipTLSVerify {
		server.CA = cluster.CertificateAuthorityData
	}
	return server
}

// getTokenForEntry gets a token, and brings the kubeconfig entry that made the request up to date.
func (a *app) getTokenForEntry(
	ctx context.Context, provider *token.Provider, request token.Request, saved entry.Saved,
) (token.Result, error) {
	caller := reconcile.Caller{
		Reconciler: a.newReconciler(), Provider: provider, Request: request, Saved: saved, Source: a.flags.Source,
	}
	result, err := provider.GetToken(ctx, request)
	switch {
	case clierror.HasKind(err, clierror.ServerMismatch):
		return result, caller.AddRepairHint(ctx, err)
	case err != nil:
		return result, err
	case result.Resolution.CanAuthenticate():
		if result.ClusterList != nil || request.IsBackground {
			caller.RecordRevalidation(ctx, result)
		}
		return result, nil
	case result.ClusterList == nil:
		return result, nil // a background process that may not run the token command
	}
	if err := caller.MoveEntry(ctx, result); err != nil {
		return result, err
	}
	// The client's server is already the new cluster, so the entry's request is now one for that ID.
	request.Selector, request.Saved = resolve.Selector{Name: result.Resolution.Cluster.ID}, resolve.SavedCluster{}
	return provider.GetToken(ctx, request)
}

func (a *app) printTokenNotices(provider *token.Provider, result token.Result) {
	if notice := provider.State.DequeueNotice(result.Record.ClusterID); notice != "" {
		a.printDiagnostic("%s", notice)
	}
	if result.Outage != nil {
		a.printDiagnostic("warning: using the cached token of cluster %s without revalidation, as %v",
			result.Resolution.Cluster, result.Outage)
	}
}
