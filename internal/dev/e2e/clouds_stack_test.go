//go:build e2e

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/fakecloud"
	"doks-auth/internal/dev/testenv"
)

// cloudStack is a Terraform working directory for another cloud.
type cloudStack struct {
	stack
	cloud *fakecloud.Cloud
}

func newGKEStack(t *testing.T, tool, example string) cloudStack {
	t.Parallel()
	return newCloudStack(t, tool, example, "google", fakecloud.NewGKE(kubernetes.StartWithCredentials))
}

func newAKSStack(t *testing.T, tool, example string) cloudStack {
	t.Parallel()
	cloud, err := fakecloud.NewAKS(kubernetes.StartWithCredentials)
	if err != nil {
		t.Fatal(err)
	}
	return newCloudStack(t, tool, example, "azurerm", cloud)
}

// newCloudStack copies an example and runs the command in its first line. It has no DigitalOcean API token.
func newCloudStack(t *testing.T, tool, example, provider string, cloud *fakecloud.Cloud) cloudStack {
	t.Cleanup(cloud.Close)
	forbidden := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a call left the fake cloud: %s %s%s", r.Method, r.Host, r.URL.Path)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(forbidden.Close)
	u := testenv.NewUser(t).WithEnv("DIGITALOCEAN_TOKEN", "").
		WithEnv("GCE_METADATA_HOST", forbidden.Listener.Addr().String())
	for _, name := range []string{"DIGITALOCEAN_API_URL", "HTTPS_PROXY", "HTTP_PROXY", "ARM_MSI_ENDPOINT"} {
		u = u.WithEnv(name, forbidden.URL)
	}
	for name, value := range cloud.Env {
		u = u.WithEnv(name, value)
	}
	for name, content := range cloud.Files {
		u = u.WithEnv(name, u.WriteFile(name, content))
	}
	// These scripts imitate the clouds' credential plugins, and fail while LOGGED_OUT is set. Without its flag,
	// GKE's plugin authenticates as gcloud's account, which this cluster does not know.
	for name, argument := range map[string]string{
		"gke-gcloud-auth-plugin": "--use_application_default_credentials", "kubelogin": "get-token",
	} {
		credential := `{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential",` +
			`"status":{"token":"` + cloud.Token + `"}}`
		script := fmt.Sprintf("#!/bin/sh\ntest -z \"$LOGGED_OUT\" && test \"$1\" = %s && echo '%s'\n",
			argument, credential)
		u.RequireNoError(os.Chmod(u.WriteFile("bin/"+name, script), 0o700))
	}
	u = u.WithEnv("PATH", filepath.Join(u.Dir, "bin")+string(os.PathListSeparator)+u.Env["PATH"]).ForTerraform()

	u.Dir = filepath.Join(u.Dir, "stack")
	u.RequireNoError(os.CopyFS(u.Dir, os.DirFS(getProjectPath(u, example))))
	u.RequireNoError(os.CopyFS(filepath.Join(u.Dir, "chart"), os.DirFS(getProjectPath(u, "docs/examples/chart"))))
	u.WriteFile("fakecloud_override.tf", fmt.Sprintf("provider %q {%s}\n", provider, cloud.Provider))
	u.WriteFile("providers.tf", formatRequiredProviders(provider, "helm", "kubernetes"))
	if _, err := os.Stat(filepath.Join(u.Dir, "cluster")); err == nil {
		u.WriteFile("cluster/providers.tf", formatRequiredProviders(provider))
	}
	s := cloudStack{stack{u, tool}, cloud}
	s.generate()
	s.init()
	return s
}

// formatRequiredProviders names the registry, as OpenTofu would look for another in the mirror.
func formatRequiredProviders(names ...string) string {
	var lines strings.Builder
	for _, name := range names {
		fmt.Fprintf(&lines, "    %s = {\n      source = \"registry.terraform.io/hashicorp/%[1]s\"\n    }\n", name)
	}
	return "terraform {\n  required_providers {\n" + lines.String() + "  }\n}\n"
}

func (s cloudStack) getOnlyCluster() fakeapi.ControlPlane {
	s.T.Helper()
	all := s.cloud.ListControlPlanes()
	if len(all) != 1 {
		s.T.Fatalf("there are %d clusters", len(all))
	}
	return all[0]
}

// requireConfigMaps checks which config maps the cluster really has, and returns the cluster.
func (s cloudStack) requireConfigMaps(expected ...string) fakeapi.ControlPlane {
	s.T.Helper()
	cluster := s.getOnlyCluster()
	actual := strings.Fields(s.RequireSuccess("kubectl", "--server", cluster.Endpoint, "--token", s.cloud.Token,
		"--certificate-authority", s.WriteFile("observer.crt", string(cluster.CA)),
		"get", "configmaps", "-o", "jsonpath={.items[*].metadata.name}"))
	slices.Sort(expected)
	if !slices.Equal(actual, expected) {
		s.T.Fatalf("the cluster has %q, expected %q", actual, expected)
	}
	return cluster
}
