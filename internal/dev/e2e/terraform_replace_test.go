//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func TestTerraform_ReplacementFlat(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		newStack(t, tool, "docs/examples/flat").checkReplacement(".", "")
	})
}

func TestTerraform_ReplacementInModules(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		newStack(t, tool, "docs/examples/modules").checkReplacement("apps", "module.apps.")
	})
}

// checkReplacement fills a cluster with every kind, and replaces it from a saved plan that also removes resources.
func (s stack) checkReplacement(directory, module string) {
	s.RequireNoError(os.CopyFS(filepath.Join(s.Dir, directory),
		os.DirFS(getProjectPath(s.User, "testdata/stacks/kinds"))))
	s.WriteFile("providers_override.tf", s.ReadFile(directory+"/providers_override.tf"))
	s.WriteFile(directory+"/extra.tf", `resource "kubernetes_ingress_class_v1" "extra" {
  metadata { name = "extra" }
  spec { controller = "example.com/extra" }
}
resource "helm_release" "extra" {
  name  = "extra"
  chart = "./chart"
}
`)
	s.editFile("main.tf", " --write", " --write --providers kubernetes,helm,kubectl")
	s.generate()
	s.init()
	s.run("fmt", "-check", "-diff", "-recursive")

	// A custom resource needs its cluster, and then its CRD, before it can be planned.
	s.applyClusterFirst(s.requireError("needs a live cluster for its schema", "plan"))
	s.apply("-target=" + module + "helm_release.crds")
	s.apply()
	resourceCount := len(s.listManaged())

	s.removeFile(directory + "/extra.tf")
	s.setVariable("node_size", "s-4vcpu-8gb")
	denial := s.requireDenial("apply -auto-approve", wouldDestroy)
	s.run(append([]string{"plan", "-out=saved"}, strings.Fields(findAdvice(denial, "_replace="))[2:]...)...)
	// The plan is applied on another machine, whose KUBE_CONFIG_PATH has other credentials.
	otherMachine := s.withEnv("HOME", s.T.TempDir()).withEnv("KUBE_CONFIG_PATH", s.writeKubeconfigWithToken())
	otherMachine.requireReplacement("prod", "apply", "saved")
	if len(s.listManaged()) != resourceCount-2 {
		s.T.Fatalf("the state went from %d resources to %q", resourceCount, s.listManaged())
	}
	s.requireObjects(s.getCluster("prod"),
		"settings", helmObject, helmRelease, "sh.helm.release.v1.crds.v1", "kind", "kind", "kind")
}

// applyClusterFirst runs the command that an error of the stub API server suggests.
func (s stack) applyClusterFirst(stderr string) {
	s.T.Helper()
	match := regexp.MustCompile("Apply the cluster first, with `(.*?)`").
		FindStringSubmatch(strings.Join(strings.Fields(stderr), " "))
	if match == nil {
		s.T.Fatalf("the error suggests no command:\n%s", stderr)
	}
	s.RequireSuccess("sh", "-c", match[1]+" -auto-approve")
}

func (s stack) writeKubeconfigWithToken() string {
	return s.WriteFile("other.kubeconfig", `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
"users": [{"name": "u", "user": {"token": "stale"}}],
"clusters": [{"name": "c", "cluster": {"server": "`+s.API.URL+`"}}],
"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}`)
}

func TestTerraform_LifecycleOnOldestVersion(t *testing.T) {
	tool, err := filepath.Abs(testenv.Root + "/.tools/oldest/bin/terraform")
	if err != nil {
		t.Fatal(err)
	}
	s := newStack(t, tool, "docs/examples/flat")
	s.copyFile("patches.tf", "testdata/stacks/patches/patches.tf")
	s.apply()
	s.setVariable("node_size", "s-4vcpu-8gb")
	s.requireDenial("plan", wouldDestroy)
	s.apply(s.formatConsent("prod"))
	s.requireObjects(s.getCluster("prod"), "settings", helmObject, helmRelease, "patched", "patched")
	// The kubernetes provider keeps a patch in the state when its object is gone, so it takes a second apply.
	s.requireApplied("0 added, 5 changed, 0 destroyed")
	s.requireEmptyPlan()
	s.destroy()
}

// Each of these resources needs more than an empty cluster to be planned.
func TestTerraform_ResourcesThatReadDuringPlan(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.editFile("main.tf", `  name  = "app"`, "  upgrade_install = true\n  name  = \"app\"")
		// With experiments.manifest, the helm provider fails to create an object that lacks this label.
		s.editFile("chart/templates/configmap.yaml", "metadata:\n",
			"metadata:\n  labels: {app.kubernetes.io/managed-by: Helm}\n")
		s.WriteFile("data.tf", `data "kubernetes_namespace_v1" "system" {
  metadata { name = "kube-system" }
}
`)
		s.requireError("Give a data source depends_on the cluster", "plan")
		s.editFile("data.tf", "  metadata", "  depends_on = ["+clusterAddress+"]\n  metadata")
		s.apply()

		// The cluster is deleted, so nothing has the manifest's schema.
		s.WriteFile("manifest.tf", `resource "kubernetes_manifest" "plain" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "plain", namespace = "default" } }
}
`)
		s.apply()
		s.API.DeleteCluster(s.getCluster("prod").ID)
		s.applyClusterFirst(s.requireDenial("apply -auto-approve", "needs a live cluster for its schema"))
		s.apply()
		s.requireObjects(s.getCluster("prod"), "settings", "plain", helmObject, helmRelease)

		s.WriteFile("experiments_override.tf", "provider \"helm\" {\n  experiments = { manifest = true }\n}\n")
		s.setVariable("node_size", "s-4vcpu-8gb")
		s.applyClusterFirst(s.requireDenial("plan "+s.formatConsent("prod"), "experiments.manifest"))
		s.apply()
		s.requireObjects(s.getCluster("prod"), "settings", "plain", helmObject, helmRelease)
	})
}

func TestTerraform_WaitsForNewAPIServer(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newLightStack(t, tool, "testdata/stacks/probed")
		// The digitalocean provider itself takes 10 seconds to see that the cluster is running.
		s.API.Configure(func(settings *fakeapi.Settings) { settings.StartupDelay = 25 * time.Second })
		s.apply()
	})
}
