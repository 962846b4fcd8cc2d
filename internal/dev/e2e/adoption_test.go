//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"doks-auth/internal/dev/testenv"
)

const onlyGuardAdded = "1 added, 0 changed, 0 destroyed"

// adopt runs the documented commands, without an API token for the first.
func (s stack) adopt() {
	s.T.Helper()
	s.WithEnv("DIGITALOCEAN_TOKEN", "").RequireSuccess("doks-auth", "terraform", "--write")
	s.init()
}

// requireAdoption adopts a live stack. The apply must add only the guard, and a second run must change no file.
func (s stack) requireAdoption(applyArgs ...string) {
	s.T.Helper()
	s.adopt()
	s.requireApplied(onlyGuardAdded, applyArgs...)
	if diff := s.RequireSuccess("doks-auth", "terraform", "--dry-run"); diff != "" {
		s.T.Fatalf("a second run changes files:\n%s", diff)
	}
}

func TestAdoption_Flat(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/flat")
	s.apply()
	s.runKubectl(s.getCluster("prod"), "annotate", "configmap", "settings", "controller=set")

	// Without ignore_annotations, the apply would also change the ConfigMap.
	s.requireAdoption()
	s.run("fmt", "-check", "-diff")
	s.requireDenial("plan "+largerNodes, wouldDestroy)
}

func TestAdoption_Modules(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "testdata/adopt/modules")
		s.apply()
		s.requireAdoption()

		// An update in place is no replacement, although it makes some attributes of the module's output unknown.
		plan := s.run("plan", `-var=tags=["changed"]`)
		if !strings.Contains(plan, "0 to add, 1 to change, 0 to destroy") {
			t.Fatalf("expected only the cluster to change:\n%s", plan)
		}
		s.setVariable("node_size", "s-4vcpu-8gb")
		s.requireReplacement("prod", "apply", "-auto-approve", s.formatConsent("prod"))
		s.requireApps()
	})
}

// A reference to the whole module would be a cycle, as the module also has resources of the kubernetes provider.
func TestAdoption_ModuleWithCount(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/counted-module")
	s.apply()
	s.requireAdoption()
	s.requireUninstall("apply", "-auto-approve", "-var=is_enabled=false")
}

// Terraform installs a module with an absolute path as it does one from a registry.
func TestAdoption_RemoteModule(t *testing.T) {
	s := newLightStack(t, "terraform", "testdata/adopt/counted-module")
	cluster, _, _ := strings.Cut(s.ReadFile("k8s/main.tf"), `resource "kubernetes_`)
	source := filepath.Dir(s.WriteFile("k8s/main.tf", cluster+`output "cluster_id" { value = `+clusterAddress+`.id }`))
	s.WriteFile("main.tf", `module "remote" { source = "`+source+`" }`)
	s.RequireFailure("run: terraform get", "doks-auth", "terraform", "--write")
	s.run("get")
	s.apply()
	s.requireAdoption()
	s.requireDenial("plan -replace=module.remote."+clusterAddress, wouldDestroy)

	// Another --command changes the launchers, whose checksum the first init records.
	s.run("init")
	s.RequireNoError(os.Symlink(filepath.Dir(testenv.Binary), filepath.Join(s.Dir, "bin")))
	s.generateWith("--command", "./bin/doks-auth")
	s = s.withEnv("PATH", os.Getenv("PATH"))
	s.run("init")
	s.requireEmptyPlan()
}

func TestAdoption_TokenInVariable(t *testing.T) {
	s := newStack(t, "tofu", "testdata/adopt/token-variable")
	apiToken := s.Env["DIGITALOCEAN_TOKEN"]
	s = s.withEnv("DIGITALOCEAN_TOKEN", "")
	varFile := "-var-file=" + s.WriteFile("secret.tfvars", `do_token = "`+apiToken+`"`)
	s.apply(varFile)
	s.requireAdoption(varFile)
	if strings.Contains(s.ReadFile("terraform.tfstate")+s.ReadFile("doks-auth.tf"), apiToken) {
		t.Error("the state or the generated file has the API token")
	}
}

func TestAdoption_DataSource(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/data-source")
	s.apply()
	s.requireAdoption()
	s.requireDenial("plan -replace="+clusterAddress, wouldDestroy)
}

func TestAdoption_TwoStates(t *testing.T) {
	s := newStack(t, "tofu", "testdata/adopt/two-states")
	old := s.AddCluster("prod")
	s.apply()
	s.requireAdoption()

	// As the warning advises, delete the data source.
	dataSource := regexp.MustCompile(`(?s)data "digitalocean.*?\n}\n`)
	s.WriteFile("main.tf", dataSource.ReplaceAllString(s.ReadFile("main.tf"), ""))
	replacement := s.ReplaceCluster(old)
	s.apply()
	s.requireObjects(replacement, "settings")
}

func TestAdoption_Workspaces(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/workspaces")
	prod, staging := s.withEnv("TF_WORKSPACE", "prod"), s.withEnv("TF_WORKSPACE", "staging")
	prod.apply()
	staging.apply()
	prod.requireAdoption()
	staging.requireApplied(onlyGuardAdded)
	prod.requireDenial("plan -replace="+clusterAddress+" "+s.formatConsent("staging"), wouldDestroy)
}

func TestAdoption_GKE(t *testing.T) {
	s := newGKEStack(t, "terraform", "testdata/adopt/gke")
	s.apply()

	// Without this flag the real plugin uses gcloud's account, and not the google provider's credentials.
	plugin := filepath.Join("..", "bin", "gke-gcloud-auth-plugin")
	s.editFile(plugin, "\n", "\ntest \"$1\" = --use_application_default_credentials || exit 1\n")
	s.requireAdoption()
	s.checkConsentedPlan("gke-consented", "-var=node_count=2")
}

func TestAdoption_AKS(t *testing.T) {
	s := newAKSStack(t, "terraform", "testdata/adopt/aks")
	s.apply()
	s.requireAdoption()
	s.checkConsentedPlan("aks-consented", "-var=dns_prefix=other")
}

// checkConsentedPlan plans a replacement with the consent that the guard's error gives.
func (s stack) checkConsentedPlan(name, change string) {
	s.T.Helper()
	stderr := s.requireError("doks_auth_replace=", "plan", change)
	s.checkPlan(name, change, "-var="+regexp.MustCompile(`doks_auth_replace=\S+`).FindString(stderr))
}

func TestAdoption_OldKubernetesProvider(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1.13.3", "2.23.0"} {
		t.Run(version, func(t *testing.T) {
			s := stack{newUser(t).InTerraformDirectory("testdata/adopt/old-provider"), "terraform"}
			s.editFile("providers.tf", "helm ", "# helm ")
			s.editFile("versions_override.tf", "2.23.0", version)
			s.init()
			// Otherwise version 1 ignores its arguments on a machine that has no kubeconfig.
			s.withEnv("KUBE_LOAD_CONFIG_FILE", "false").apply()
			s.requireAdoption()
			lock := s.ReadFile(".terraform.lock.hcl")
			if !strings.Contains(lock, `"`+version+`"`) || strings.Contains(lock, "helm") {
				t.Errorf("expected kubernetes %s and no helm:\n%s", version, lock)
			}
		})
	}
}

func TestAdoption_KubectlDeclaredInModule(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/kubectl-module")
	s.adopt()

	// Version 3 of the kubectl provider rejects an unknown value in exec. A precondition fails a plan only if the
	// values that it reads are known.
	s.WriteFile("known.tf", `resource "terraform_data" "known" {
  lifecycle {
    precondition {
      condition     = sha1(jsonencode(local.doks_auth)) == ""
      error_message = "The connection is known."
    }
  }
}`)
	s.requireError("The connection is known.", "plan")
	s.removeFile("known.tf")

	s.apply()
	s.requireObjects(s.getCluster("prod"), "settings")
}

func TestAdoption_GeneratedFileInChildModule(t *testing.T) {
	s := newStack(t, "terraform", "testdata/adopt/child-module")
	child := s.User
	child.Dir = filepath.Join(s.Dir, "stack")
	child.RequireSuccess("doks-auth", "terraform", "--write")
	s.RequireNoError(os.CopyFS(filepath.Join(s.Dir, "terraform.d"), os.DirFS(filepath.Join(child.Dir, "terraform.d"))))
	s.init()
	s.apply()

	s.setVariable("node_size", "s-4vcpu-8gb")
	consent := findAdvice(s.requireDenial("plan", wouldDestroy, "module.stack"), "doks_auth_replace")
	s.editFile("main.tf", "{\n", "{\n"+consent+"\n")
	s.checkPlan("child-module")
	s.requireReplacement("prod", "apply", "saved")
	s.requireObjects(s.getCluster("prod"), "settings")
}
