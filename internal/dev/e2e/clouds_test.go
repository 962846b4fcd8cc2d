//go:build e2e

package e2e_test

import (
	"strings"
	"testing"
)

const extraConfigMap = `resource "kubernetes_config_map_v1" "extra" {
  metadata { name = "extra" }
}`

func TestUsualGKEConfigurationFails(t *testing.T) {
	s := newGKEStack(t, "terraform", "testdata/stacks/gke-usual")
	s.stack = s.withFallbackHost()
	s.WriteFile("extra.tf", extraConfigMap)
	s.apply()
	first := s.requireConfigMaps("extra", "settings")

	// The plan of a replacement loses its host, both for what stays and for what is removed.
	s.removeFile("extra.tf")
	s.setVariable("node_count", "2")
	if stderr := s.requireError(unknownHostMessage, "plan"); strings.Count(stderr, unknownHostMessage) != 2 {
		t.Fatalf("expected an error for each resource:\n%s", stderr)
	}

	// The common workaround fails on deletion_protection, as check-plan says it will.
	report := s.checkPlan("gke-protected", "-refresh=false")
	s.requireError("deletion_protection is set to true", "apply", "saved")
	s.addToCluster(listAdviceHCL(report)...)
	s.apply("-var=node_count=1")

	s.WriteFile("first_override.tf", `resource "google_container_cluster" "this" {
  lifecycle { create_before_destroy = true }
}`)
	s.checkPlan("gke-name-taken", "-refresh=false")
	s.requireError("already exists", "apply", "saved")
	if s.requireConfigMaps("settings").Endpoint != first.Endpoint {
		t.Fatal("the cluster was replaced")
	}
	s.removeFile("first_override.tf")

	// Then it succeeds, and leaves the new cluster empty.
	s.checkPlan("gke-usual", "-refresh=false")
	s.run("apply", "saved")
	s.requireConfigMaps()
	s.apply()
	s.requireConfigMaps("settings")
}

func TestGKELifecycle(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		newGKEStack(t, tool, "docs/examples/gke").checkLifecycle("node_count", "2")
	})
}

func TestGKELifecycleInAModule(t *testing.T) {
	newGKEStack(t, "terraform", "docs/examples/gke-module").checkLifecycle("node_count", "2")
}

func TestAKSLifecycle(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		newAKSStack(t, tool, "docs/examples/aks").checkLifecycle("dns_prefix", "other")
	})
}

const wouldReplace = "this plan would replace cluster"

// checkLifecycle creates, replaces and destroys a stack, with one apply each.
// The variable's value forces the replacement.
func (s cloudStack) checkLifecycle(variable, value string) {
	s.run("fmt", "-check", "-diff", "main.tf", "doks-auth.tf")
	s.WriteFile("extra.tf", extraConfigMap+`
resource "helm_release" "extra" {
  name  = "extra"
  chart = "./chart"
}`)
	s.apply()
	first := s.requireConfigMaps("settings", helmObject, "extra", "extra-from-helm")
	consent := "-var=doks_auth_replace=" + s.getRecordedID()

	s.removeFile("extra.tf")
	s.setVariable(variable, value)
	s.requireDenial(applyCommand, wouldReplace, "_replace="+s.getRecordedID())
	if s.getOnlyCluster().Endpoint != first.Endpoint {
		s.T.Fatal("the cluster was replaced without consent")
	}

	s.run("plan", "-out=saved", consent)
	s.run("apply", "saved")
	if s.requireConfigMaps("settings", helmObject).Endpoint == first.Endpoint {
		s.T.Fatal("the cluster was not replaced")
	}
	s.requireEmptyPlan()
	if consent == "-var=doks_auth_replace="+s.getRecordedID() {
		s.T.Error("the consent for the first cluster also names the second")
	}
	if strings.Contains(s.ReadFile("terraform.tfstate")+s.ReadFile("terraform.tfstate.backup"), s.cloud.Token) {
		s.T.Error("the state holds the token")
	}

	s.destroy()
	if remaining := s.cloud.ListControlPlanes(); len(remaining) > 0 {
		s.T.Errorf("destroy left %d clusters", len(remaining))
	}
}

func TestGKEGuard(t *testing.T) {
	s := newGKEStack(t, "tofu", "docs/examples/gke")
	s.editFile("main.tf", `"settings" {`, "\"settings\" {\ncount = 0")
	s.apply()

	// The first plan is guarded, although the state has only a release.
	s.run("state", "rm", guardAddress)
	s.requireDenial("plan -var=node_count=2", wouldReplace, "No guard has recorded the cluster yet")
	s.apply()

	s.withEnv("LOGGED_OUT", "1").requireDenial(applyCommand, "gke-gcloud-auth-plugin failed")

	s.cloud.DeleteAll()
	s.runAdvice(s.requireDenial("plan", "deleted outside Terraform"), "_replace=", "-auto-approve")
	s.requireConfigMaps(helmObject)

	// A provisioner fails the apply before the cluster is deleted.
	consent := "-var=doks_auth_replace=" + s.getRecordedID()
	s.addToCluster("provisioner \"local-exec\" {\nwhen = destroy\ncommand = \"false\"\n}")
	s.requireError("local-exec provisioner error", "apply", "-auto-approve", "-var=node_count=2", consent)
	s.runAdvice(s.requireDenial("plan", notReplaced), "--restore-state")
	s.requireEmptyPlan()

	// The delete would use the state's deletion_protection, and fail.
	s.addToCluster("deletion_protection = true")
	s.apply()
	s.addToCluster("deletion_protection = false")
	s.requireDenial(applyCommand+"-var=node_count=2 "+consent, "deletion_protection")
}

func TestGKEReplacementWithManifests(t *testing.T) {
	s := newGKEStack(t, "terraform", "testdata/stacks/gke-manifests")
	applyInSteps := func(args ...string) {
		s.applyClusterFirst(s.requireError("needs a live cluster for its schema", append([]string{"plan"}, args...)...))
		s.apply("-target=kubernetes_manifest.crd")
		s.apply()
	}
	applyInSteps()
	first := s.requireConfigMaps("manifest")

	s.setVariable("node_count", "2")
	applyInSteps("-var=doks_auth_replace=" + s.getRecordedID())
	if s.requireConfigMaps("manifest").Endpoint == first.Endpoint {
		t.Fatal("the cluster was not replaced")
	}
}

func TestAKSWithAnotherLoginAndAChangeInPlace(t *testing.T) {
	s := newAKSStack(t, "terraform", "docs/examples/aks")
	s.generateWith("--resource", "azurerm_kubernetes_cluster.this", "--login", `exec=["kubelogin", "get-token"]`)
	if strings.Contains(s.ReadFile("doks-auth.tf"), "client_key") {
		t.Fatal("the file still authenticates with a certificate")
	}
	s.apply()
	s.requireConfigMaps("settings", helmObject)
	s.addToCluster(`tags = { changed = "yes" }`)
	if plan := s.run("plan"); !strings.Contains(plan, "0 to add, 1 to change, 0 to destroy") {
		t.Errorf("expected only the cluster to change:\n%s", plan)
	}
}
