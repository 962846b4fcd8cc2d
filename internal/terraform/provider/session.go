package provider

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/spf13/pflag"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/loopback"
	"doks-auth/internal/process"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

const (
	// apiTokenVariable passes the setting api_token to doks-auth, as other users can read arguments.
	apiTokenVariable = "DOKS_AUTH_API_TOKEN"
	// lookupTimeout bounds the API requests and the state pull of one decision.
	lookupTimeout = 2 * time.Minute
)

// session is the state of one configured provider, during one plan or one apply.
type session struct {
	isMock   bool
	settings settings
	guard    types.Object
	stack    guard.Stack
	getenv   func(string) string
	// source and execEnv select the API token, here and in doks-auth.
	source  apitoken.Source
	execEnv map[string]string
	// terraformArgs are the arguments of the Terraform that runs the provider, if they can be read.
	terraformArgs []string

	// loadAPI returns nil for another cloud. It and pullState do their work once.
	loadAPI   func() (*doapi.Client, error)
	pullState func() (*tfstate.State, error)

	// isRefreshed is set when Terraform has read the guard.
	isRefreshed bool
	// An open connection has one of these.
	stubServer    *loopback.Server
	openedCluster *clusterClient
}

func (s *session) configure(
	ctx context.Context, config settings, guardObject types.Object, getenv func(string) string,
) error {
	s.settings, s.guard, s.getenv = config, guardObject, getenv
	if config.APIToken.IsUnknown() || config.Replace.IsUnknown() {
		return clierror.New(clierror.InvalidInput, "the API token and the consent must be known during plan")
	}
	flags := pflag.NewFlagSet("source_args", pflag.ContinueOnError)
	s.source.BindFlags(flags)
	if err := flags.Parse(config.SourceArgs); err != nil {
		return err
	}
	s.execEnv = map[string]string{}
	s.source = cmp.Or(s.source, guard.DefaultSource)
	if token := config.APIToken.ValueString(); token != "" {
		s.source = apitoken.Source{Variables: apiTokenVariable}
		s.execEnv[apiTokenVariable] = token
	}

	cli := tfstate.FindCLI()
	parent, _ := process.Inspect(os.Getppid())
	// The Windows launcher cannot replace its own process.
	if strings.EqualFold(filepath.Base(parent.Executable), "cmd.exe") {
		parent, _ = process.Inspect(parent.ParentID)
	}
	if name := filepath.Base(parent.Executable); strings.Contains(name, "terraform") || strings.Contains(name, "tofu") {
		cli.Program, s.terraformArgs = parent.Executable, parent.Args
	}
	s.stack = guard.Stack{
		Program: filepath.Base(cli.Program), Names: environment.Names{Alias: config.Alias.ValueString()},
		Module: findModuleAddress(config.Module.ValueString()), Address: config.Address.ValueString(),
		IsOtherCloud: config.isOtherCloud(),
		Command:      cmp.Or(config.Command.ValueString(), "doks-auth"), SourceArgs: config.SourceArgs,
	}

	ctx = context.WithoutCancel(ctx)
	s.loadAPI = sync.OnceValues(func() (*doapi.Client, error) {
		if config.isOtherCloud() {
			return nil, nil
		}
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		return guard.LoadAPI(ctx, s.source, func(name string) string { return cmp.Or(s.execEnv[name], getenv(name)) })
	})
	s.pullState = sync.OnceValues(func() (*tfstate.State, error) {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		return cli.Pull(ctx)
	})
	return environment.ValidateVariables(getenv)
}

func (s *session) hasConsent(clusterID string) bool {
	return environment.MatchesID(s.settings.Replace.ValueString(), clusterID)
}

// skipsRefresh reports whether Terraform runs with -refresh=false. A destroy refreshes in another provider process,
// so isRefreshed does not apply there.
func (s *session) skipsRefresh() bool {
	args := strings.Fields(s.getenv("TF_CLI_ARGS"))
	for _, command := range []string{"plan", "apply", "destroy"} {
		if slices.Contains(s.terraformArgs, command) {
			args = append(args, strings.Fields(s.getenv("TF_CLI_ARGS_"+command))...)
		}
	}
	refreshes := true
	for _, arg := range append(args, s.terraformArgs...) {
		if name, value, _ := strings.Cut(arg, "="); name == "-refresh" || name == "--refresh" {
			refreshes, _ = strconv.ParseBool(cmp.Or(value, "true"))
		}
	}
	return !refreshes
}

// findModuleAddress returns the address, with a final dot, of the module in directory. It is empty for the root.
func findModuleAddress(directory string) string {
	if filepath.Clean(directory) == "." {
		return ""
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	content, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), "modules", "modules.json"))
	_ = json.Unmarshal(content, &manifest)
	for _, module := range manifest.Modules {
		if filepath.Clean(module.Dir) == filepath.Clean(directory) {
			return "module." + strings.ReplaceAll(module.Key, ".", ".module.") + "."
		}
	}
	return ""
}
