package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterexec"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

// The exit codes of a shell for a command that it cannot start.
const exitNotExecutable, exitNotFound = 126, 127

// helmOverrides would take Helm to another server or identity than the kubeconfig's.
var helmOverrides = []string{
	"HELM_KUBEAPISERVER", "HELM_KUBECAFILE", "HELM_KUBECONTEXT", "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
	"HELM_KUBETLS_SERVER_NAME", "HELM_KUBETOKEN",
}

type execOptions struct {
	flags token.Flags
	// pluginFlagArgs are the flags that also apply to later tokens. The others apply only to the first.
	pluginFlagArgs       []string
	namespace            string
	useProxy, hasTimeout bool
}

func (a *app) newExecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec NAME [flags] [-- COMMAND...]",
		Short: "Run a command with a temporary kubeconfig for one cluster",
		Long: `Run COMMAND, or else $SHELL, with KUBECONFIG set to a private temporary file for
the cluster that has NAME now. The file is pinned to that cluster's ID, holds no
cluster token or API token, and is removed when the command exits.

--timeout bounds the wait for a cluster that is starting, and not the command.
The exit code is the command's, or 126 or 127 if it cannot be started.`,
		Example: `  doks-auth exec prod -- kubectl get namespaces
  doks-auth exec tag:preview-42 --timeout 15m --namespace web --proxy -- ./deploy.sh`,
		Args: validateExecArgs,
	}
	var options execOptions
	flags := cmd.Flags()
	options.flags.BindFlags(flags)
	flags.StringVarP(&options.namespace, "namespace", "n", "", "make `NAME` the context's namespace")
	flags.BoolVar(&options.useProxy, "proxy", false,
		"send requests through a loopback proxy that keeps its connections, which is faster for scripts")
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) error {
		options.hasTimeout = flags.Changed("timeout")
		options.pluginFlagArgs = formatChangedFlags(cmd, func(name string) bool {
			return slices.Contains([]string{"ttl", "sso", "sso-port", "verbose"}, name)
		})
		options.namespace = strings.TrimSpace(options.namespace)
		if flags.Changed("namespace") && options.namespace == "" {
			return newUsageError(cmd, "--namespace is empty")
		}
		selector, err := resolve.ParseSelector(args[0], a.flags.Region)
		err = cmp.Or(err, validatePrintable("--namespace", options.namespace), options.flags.Validate())
		if err != nil {
			return err
		}
		command := args[1:]
		if len(command) == 0 {
			command = []string{clusterexec.GetShell(a.process.Getenv)}
		}
		return a.runExec(ctx, selector, command, options)
	})
}

func validateExecArgs(cmd *cobra.Command, args []string) error {
	dashIndex := cmd.ArgsLenAtDash()
	switch {
	case dashIndex < 0:
		return requireArgCount(1, 1)(cmd, args)
	case dashIndex == len(args):
		// A shell in place of an unset "$@" would let a CI job pass without running anything.
		return newUsageError(cmd, "COMMAND is missing after --")
	}
	return requireArgCount(1, 1)(cmd, args[:dashIndex])
}

// getOwnArgs returns args without the command that exec passes through.
func getOwnArgs(args []string) []string {
	if dashIndex := slices.Index(args, "--"); dashIndex >= 0 && slices.Contains(args[:dashIndex], "exec") {
		return args[:dashIndex]
	}
	return args
}

// runExec uses ctx only until the command starts.
func (a *app) runExec(ctx context.Context, selector resolve.Selector, command []string, options execOptions) error {
	restoreDescriptors := clusterexec.SaveInheritedDescriptors()
	if _, err := exec.LookPath(command[0]); err != nil {
		a.reportStartFailure(err)
		return nil
	}
	credential, err := apitoken.ResolveSource(ctx, a.flags.Source, a.process.Getenv)
	if err != nil {
		return err
	}
	if !options.useProxy && (credential.IsFromPipe() || credential.ValidatePersistent() != nil) {
		return clierror.New(clierror.InvalidInput,
			"each client must read the API token again, but %s is a pipe or a relative path", credential.Origin).
			WithHint("pass --proxy, or name a regular file, a variable or a program's absolute path")
	}
	if options.flags.NoCache || !a.isCacheUsable() {
		a.process.CacheDirectory = ""
	}
	provider := a.newProvider(credential)
	result, err := a.getCurrentToken(ctx, provider, selector, options.flags, options.hasTimeout)
	if err != nil {
		return err
	}
	if err := a.waitForNewAPIServer(ctx, result); err != nil {
		return err
	}
	restoreDescriptors()
	state, err := a.runInDirectory(exec.Command(command[0], command[1:]...), execTarget{provider, result, options})
	if state != nil {
		a.exitCode = clusterexec.PropagateExit(state)
	}
	return err
}

// runInDirectory returns a nil state if the command did not start.
func (a *app) runInDirectory(cmd *exec.Cmd, target execTarget) (*os.ProcessState, error) {
	signals := clusterexec.CatchSignals()
	directory, err := clusterexec.CreateDirectory()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := directory.Remove(); err != nil {
			a.printDiagnostic("warning: cannot remove the temporary directory: %v", err)
		}
	}()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.process.Stdin, a.process.Stdout, a.process.Stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(helmOverrides, name) || name == "HELM_NAMESPACE" && target.options.namespace != ""
	})
	cmd.Env = append(cmd.Env, "KUBECONFIG="+directory.GetKubeconfigPath())

	// With no namespace, a client in a pod would take the pod's.
	config := newSingleContext(target.result, cmp.Or(target.options.namespace, "default"))
	if target.options.useProxy {
		proxy, err := a.startProxy(target)
		if err != nil {
			return nil, err
		}
		defer proxy.Close()
		config.credentials = proxy.Credentials
		cmd.Env = append(cmd.Env, "KUBECACHEDIR="+directory.GetDiscoveryCachePath())
	} else {
		config.plugin, err = a.preparePlugin(target, directory)
		if err != nil {
			return nil, err
		}
	}
	content, err := config.render()
	if err == nil {
		err = os.WriteFile(directory.GetKubeconfigPath(), content, 0o600)
	}
	if err != nil {
		return nil, err
	}
	a.logf("running the command for cluster %s", target.result.Resolution.Cluster)
	state, err := signals.Run(cmd)
	if err != nil {
		a.reportStartFailure(err)
	}
	return state, nil
}

func (a *app) reportStartFailure(err error) {
	a.reportError(clierror.New(clierror.Other, "cannot start the command: %v", err).
		WithHint("COMMAND must be an executable file; to run a shell's command line, write: -- sh -c 'LINE'"))
	a.exitCode = exitNotExecutable
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		a.exitCode = exitNotFound
	}
}

func (a *app) isCacheUsable() bool {
	err := a.getCache().Verify()
	if err != nil {
		a.logf("keeping tokens only for this run: %v", err)
	}
	return err == nil
}
