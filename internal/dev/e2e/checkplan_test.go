//go:build e2e

package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"doks-auth/internal/terraform/guard"
)

const (
	targetCluster  = "-target=" + clusterAddress
	replaceCluster = "-replace=" + clusterAddress
)

func TestCheckPlan_PredictsApply(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "testdata/stacks/checked")
		s.checkPlan("first-create")
		s.run("apply", "saved")

		// Without a refresh the new cluster stays empty. The guard allows that only if its snapshot is disabled.
		s.setVariable("node_size", "s-4vcpu-8gb")
		staleConsent := s.formatConsent("prod")
		withoutSnapshot := s.withEnv(guard.SkipSnapshotVariable, s.getCluster("prod").ID)
		withoutSnapshot.checkPlan("unrefreshed", staleConsent, "-refresh=false")
		s.run("apply", "saved")
		s.requireObjects(s.getCluster("prod"))
		s.apply()
		s.requireObjects(s.getCluster("prod"), "counted-0", "counted-1", "keyed-x", helmObject, helmRelease)

		s.setVariable("node_size", "s-2vcpu-4gb")
		s.checkPlan("denied", staleConsent)
		s.checkPlan("consented", s.formatConsent("prod"))
		s.setVariable("node_size", "s-4vcpu-8gb")
		s.checkPlan("destroy", "-destroy")

		s.API.DeleteCluster(s.getCluster("prod").ID)
		s.checkPlan("deleted-outside", targetCluster)
	})
}

func TestCheckPlan_AdviceKeepsCluster(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newLightStack(t, tool, "testdata/stacks/checked")
		// The state has only the cluster, and there is no generated file.
		s.removeFile("doks-auth.tf")
		original, _, _ := strings.Cut(s.ReadFile("main.tf"), `resource "kubernetes_`)
		s.WriteFile("main.tf", original)
		s.apply()

		s.editFile("main.tf", `"this"`, `"renamed"`)
		s.WriteFile("moved.tf", strings.Join(listAdviceHCL(s.checkPlan("renamed")), "\n"))
		s.requireNoFinding()
		s.removeFile("moved.tf")
		s.WriteFile("main.tf", original)

		s.upgradeOutside("1.34.2-do.0")
		fixes := listAdviceHCL(s.checkPlan("stale-pin"))
		if len(fixes) != 2 {
			t.Fatalf("expected two fixes for the version, got %q", fixes)
		}
		for _, line := range fixes {
			s.WriteFile("main.tf", original)
			s.addToCluster(line)
			s.requireNoFinding()
		}

		// With ignore_changes, any replacement uses the old version again.
		s.resizeOutside("s-4vcpu-8gb")
		s.checkPlan("drift")
	})
}

func TestCheckPlan_OtherTerraformOutput(t *testing.T) {
	s := newLightStack(t, "terraform", "testdata/stacks/checked")
	s.WriteFile("log.json", s.run("plan", "-json", "-out=saved"))
	s.RequireFailure("it is the log of plan -json", "doks-auth", "check-plan", "log.json")
	s.apply(targetCluster)
	s.RequireFailure("it is a state", "doks-auth", "check-plan", s.WriteFile("state.json", s.run("show", "-json")))
	stderr := s.RequireFailure("it is a binary plan file", "doks-auth", "check-plan", "saved").Stderr
	_, hint, _ := strings.Cut(stderr, "hint: run: ")
	if output := s.RequireSuccess("sh", "-c", hint); !strings.HasSuffix(output, "ok: this plan destroys no cluster\n") {
		t.Errorf("%s printed:\n%s", hint, output)
	}
}

// An ID from a deferred data source is unknown, so the providers plan against the stub although the cluster stays.
func TestCheckPlan_StubForLiveCluster(t *testing.T) {
	s := newStack(t, "terraform", "testdata/stacks/checked")
	s.apply()
	s.WriteFile("lookup.tf", `data "digitalocean_kubernetes_cluster" "found" { name = `+clusterAddress+`.name }
locals { id = data.digitalocean_kubernetes_cluster.found.id }`)
	s.generateWith("--id", "local.id")
	s.addToCluster(`  tags = ["changed"]`)
	s.checkPlan("forgotten", s.formatConsent("prod"))

	s.generateWith("--resource", clusterAddress)
	s.requireNoFinding(s.formatConsent("prod"))
}

func TestCheckPlan_FailingDestroys(t *testing.T) {
	s := newStack(t, "terraform", "testdata/stacks/triggered").withFallbackHost()
	s.apply()
	replace := []string{"-refresh=false", replaceCluster}
	triggered := s.ReadFile("main.tf")

	// With the advice followed, the apply succeeds, and a second one creates the missing objects.
	s.WriteFile("main.tf", regexp.MustCompile(`.*# fragile\n`).ReplaceAllString(triggered, ""))
	s.apply(replace...)
	s.apply()

	s.WriteFile("main.tf", triggered)
	s.setVariable("note", "second")
	s.checkPlan("fragile", replace...)
	stderr := s.requireError("Error: ", "apply", "saved")
	failures := regexp.MustCompile(`"\w+" not found`).FindAllString(stderr, -1)
	slices.Sort(failures)
	if !slices.Equal(failures, []string{`"driver" not found`, `"limits" not found`, `"updated" not found`}) {
		t.Errorf("expected exactly the reported resources to fail:\n%s", stderr)
	}
}

func TestCheckPlan_Provisioner(t *testing.T) {
	s := newStack(t, "terraform", "testdata/stacks/provisioned")
	s.apply()
	s.checkPlan("provisioner", replaceCluster)
	s.run("apply", "saved")
	s.requireObjects(s.getCluster("prod"))

	_, report := s.runCheckPlan(replaceCluster, "-replace=terraform_data.objects")
	if strings.Contains(report, "[provisioner]") {
		t.Errorf("expected no finding for a provisioner that runs again:\n%s", report)
	}
	s.run("apply", "saved")
	s.requireObjects(s.getCluster("prod"), "provisioned")
}

func TestCheckPlan_SeveralClusters(t *testing.T) {
	s := newStack(t, "tofu", "testdata/stacks/several").withFallbackHost()
	s.AddCluster("shared")
	s.apply()
	s.checkPlan("several", "-refresh=false", `-replace=module.clusters["blue"].`+clusterAddress)
}

func TestCheckPlan_ConsentCoversOneCluster(t *testing.T) {
	s := newStack(t, "terraform", "testdata/stacks/pair")
	s.apply()
	const replaceBlue, replaceGreen = replaceCluster + `["blue"]`, replaceCluster + `["green"]`
	blueConsent := "-var=doks_auth_blue_replace=" + s.getCluster("blue").ID
	s.checkPlan("pair-blue", replaceBlue, blueConsent)
	s.checkPlan("pair-green", replaceGreen, "-var=doks_auth_green_replace="+s.getCluster("green").ID)
	s.checkPlan("pair-both", replaceBlue, replaceGreen, blueConsent, targetCluster)
}
