package doctor

import (
	"cmp"
	"context"
	"os"

	"doks-auth/internal/clierror"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/terraform/environment"
)

// checkEnvironment looks for what silently disables exec in Terraform's providers.
func (r *Runner) checkEnvironment(ctx context.Context) CheckResult {
	if err := environment.ValidateVariables(r.Getenv); err != nil {
		if r.Context != "" {
			return newResult(StatusNote, "kubectl is not affected, but %v", err)
		}
		failure := clierror.From(err)
		failure.Kind = clierror.Other
		return newFailure(failure)
	}
	if path := r.Getenv("KUBE_CONFIG_PATH"); path != "" {
		paths, _ := kubeconfig.ResolvePaths(path, r.Getenv)
		config, err := kubeconfig.Load(ctx, paths)
		if err != nil {
			return newResult(StatusNote, "KUBE_CONFIG_PATH is set: %v", err)
		}
		if context := config.Contexts.Get(config.CurrentContext()); context != nil {
			if user := config.Users.Get(context.Fields.User); user != nil && user.Fields.StaticCredential != "" {
				return newResult(StatusNote, "KUBE_CONFIG_PATH selects a user that has %s, which disables doks-auth "+
					`in a provider block without config_path = ""`, user.Fields.StaticCredential)
			}
		}
	}
	return newResult(StatusOK, "no KUBE_ variable disables doks-auth in Terraform")
}

// checkProvider looks for what keeps Terraform from starting the doksauth provider in the current directory.
func (r *Runner) checkProvider(context.Context) CheckResult {
	if environment.HasLaunchers() {
		if err := cmp.Or(environment.ValidateLauncher(), environment.ValidateCLIConfig(r.Getenv)); err != nil {
			return newFailure(err)
		}
		return newResult(StatusOK, "Terraform can find and run the launcher in %s", environment.MirrorDirectory)
	}
	executable, _ := os.Executable()
	binary, err := environment.FindProviderBinary(executable)
	if err != nil {
		return newResult(StatusSkipped, "only Terraform needs it, but %v", err)
	}
	return newResult(StatusOK, "%s is installed", binary)
}
