// Package cli holds the commands: their flags, their output and the exit code of each failure.
package cli

import (
	"io"
	"os"
	"slices"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/process"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// Process is the environment of one command.
type Process struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time
	ParentPID      int
	// CacheDirectory and StateDirectory are empty when the user has no home.
	CacheDirectory, StateDirectory string
	// StartDetached starts a doks-auth process that outlives this one, and returns its process ID.
	StartDetached func(args ...string) (int, error)
	// Inspect describes another process.
	Inspect func(pid int) (process.Info, error)
}

// GetCurrentProcess describes the running program.
func GetCurrentProcess() Process {
	return Process{
		Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		Getenv: os.Getenv, Now: time.Now, ParentPID: os.Getppid(), StartDetached: process.StartDetached,
		Inspect:        process.Inspect,
		CacheDirectory: getOwnDirectory(xdg.CacheHome, "XDG_CACHE_HOME", ".cache"),
		StateDirectory: getOwnDirectory(xdg.StateHome, "XDG_STATE_HOME", ".local/state"),
	}
}

// app is one command, with the flags that several commands share.
type app struct {
	process        Process
	flags          token.APIFlags
	kubeconfigPath string
	// exitCode is that of the command that exec ran.
	exitCode int
}

// Run runs one command and returns its exit code.
func Run(current Process) int {
	a := &app{process: current}
	if slices.ContainsFunc(getOwnArgs(a.process.Args), apitoken.LooksLikeToken) {
		return a.reportError(clierror.New(clierror.InvalidInput,
			"an argument looks like a token, and other users can see arguments").
			WithHint("put the API token in DIGITALOCEAN_TOKEN, or in a file for --token-file"))
	}
	root := a.newRootCommand()
	root.SetArgs(append([]string{}, a.process.Args...)) // cobra takes nil for os.Args
	root.SetOut(a.process.Stdout)
	root.SetErr(a.process.Stderr)
	if err := root.Execute(); err != nil {
		return a.reportError(err)
	}
	return a.exitCode
}

// NewCommandTree returns the tree of commands, for the manual.
func NewCommandTree() *cobra.Command {
	root := new(app).newRootCommand()
	hideBooleanValues(root)
	return root
}

func (a *app) newRootCommand() *cobra.Command {
	root := newCommandGroup("doks-auth", "Authenticate to DigitalOcean Kubernetes clusters by name",
		a.newTokenCommand())
	root.CompletionOptions.DisableDefaultCmd = true
	// kubectl pays for whatever is built here on every command.
	if len(a.process.Args) == 0 || a.process.Args[0] != "token" {
		root.AddCommand(a.newKubeconfigCommand(), a.newCheckPlanCommand(), a.newListCommand(), a.newDoctorCommand(),
			a.newCacheCommand(), a.newCompletionCommand(), a.newVersionCommand(), a.newExecCommand(),
			a.newTerraformCommand(), a.newEndpointCommand())
		root.Version = formatVersion()
		root.Flags().Bool("version", false, "print the version") // without -v, which means --verbose elsewhere
	}
	root.Long = `doks-auth gives kubectl, Helm and Terraform a short-lived token for whichever
DigitalOcean Kubernetes cluster has a name now.

The API token comes from DIGITALOCEAN_TOKEN, DIGITALOCEAN_ACCESS_TOKEN or doctl's
config. Wherever a NAME goes, a cluster ID or tag:VALUE works too.`
	root.Example = `  doks-auth kubeconfig save prod && kubectl get namespaces
  doks-auth terraform prod --resource digitalocean_kubernetes_cluster.this > doks-auth.tf`
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		hideBooleanValues(cmd)
		help(cmd, args)
	})
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return newUsageError(cmd, "%v", err) })
	return root
}

func (a *app) getCache() tokencache.Cache {
	return tokencache.Cache{Directory: a.process.CacheDirectory, Logf: a.logf}
}
