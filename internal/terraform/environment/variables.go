// Package environment is what both binaries know of Terraform: the generated names, and what it needs from the machine.
package environment

import (
	"slices"
	"strings"

	"doks-auth/internal/clierror"
)

// ValidateVariables rejects the variables that override the connection in the kubernetes, helm and kubectl providers.
// KUBE_CONFIG_PATH is not among them, as it is widely set and the generated file overrides it.
func ValidateVariables(getenv func(string) string) error {
	names := slices.DeleteFunc([]string{
		"KUBE_CLIENT_CERT_DATA", "KUBE_CLIENT_KEY_DATA", "KUBE_CLUSTER_CA_CERT_DATA", "KUBE_CONFIG_PATHS", "KUBE_CTX",
		"KUBE_CTX_AUTH_INFO", "KUBE_CTX_CLUSTER", "KUBE_HOST", "KUBE_INSECURE", "KUBE_PASSWORD", "KUBE_PROXY_URL",
		"KUBE_TLS_SERVER_NAME", "KUBE_TOKEN", "KUBE_USER", "KUBE_USERNAME",
	}, func(name string) bool { return getenv(name) == "" })
	if len(names) == 0 {
		return nil
	}
	failure := clierror.New(clierror.InvalidInput,
		"Terraform's providers would use %s in place of the generated connection", strings.Join(names, " and "))
	if slices.Contains(names, "KUBE_PROXY_URL") {
		failure = failure.WithHint("set the proxy in HTTPS_PROXY, which does not apply to the loopback stub API server")
	}
	return failure.WithHint("before Terraform, run: unset %s", strings.Join(names, " "))
}
