//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/terraform/environment"
)

// The generated file has the literal name prod, and each workspace has its own cluster.
func TestTerraform_CountInWorkspaces(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "testdata/stacks/switched")
		s.run("fmt", "-check", "-diff")
		s.run("workspace", "new", "staging")
		staging := s.withEnv("TF_WORKSPACE", "staging")
		s = s.withEnv("TF_WORKSPACE", "default")
		s.apply("-var=enabled=false")
		s.apply()
		staging.apply()
		staging.requireDenial("plan -replace="+clusterAddress+"[0]", `would destroy cluster "staging"`)

		staging.withAPIToken("theirs").requireDenial(applyCommand+"-var=enabled=false", otherTeam)
		staging.requireApplied("3 destroyed", "-var=enabled=false")
		s.requireApps()
		s.requireUninstall("apply", "-auto-approve", "-var=enabled=false")
		s.run("plan", "-detailed-exitcode", "-var=enabled=false")
		if plan := s.run("plan"); !strings.Contains(plan, "3 to add, 1 to change, 0 to destroy") {
			t.Fatalf("expected the cluster to return without consent:\n%s", plan)
		}
	})
}

func TestTerraform_ModuleWithOtherOutputs(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		const destroysEurope = `would destroy cluster "prod-eu"`
		s := newLightStack(t, tool, "testdata/stacks/listed")
		s.run("fmt", "-check", "-diff")
		s.apply()
		s.editFile("main.tf", "ams3", "fra1")
		s.runAdvice(s.requireDenial(applyCommand, destroysEurope), "_replace=", "-auto-approve")

		// Of the outputs that name a cause, the module has only one.
		s.editFile("cluster/main.tf", "output ", "output \"region\" { value = var.region }\noutput ")
		s.editFile("main.tf", " --providers", ` --resource 'module.clusters["eu"]' --providers`)
		s.editFile("main.tf", "fra1", "lon1")
		s.generate()
		s.requireDenial("plan", "The region changes from fra1 to lon1")

		// A misspelt ID must not pass for a cluster that is disabled.
		s.WriteFile("doks-auth.tf", strings.ReplaceAll(s.ReadFile("doks-auth.tf"), "].ids", "].idz"))
		s.requireError("idz", "plan")

		// A module with for_each that also has apps needs the manual's other expression.
		s.WriteFile("cluster/apps.tf", `resource "kubernetes_namespace_v1" "apps" {
  metadata { name = "apps" }
}`)
		s.generateWith("--id", `module.clusters["eu"].ids`)
		s.requireError("Cycle", "validate")
		s.generateWith("--id", `try(module.clusters["eu"].ids, null)`)
		s.requireDenial("plan", destroysEurope)
	})
}

// Terraform defers the data source while the cluster has a pending change, so its ID is unknown.
func TestTerraform_IDFromDataSource(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/modules")
		s.editFile("cluster/main.tf", "value = "+clusterAddress+".id }", `value = data.`+clusterAddress+`.id }
data "digitalocean_kubernetes_cluster" "this" { name = `+clusterAddress+`.name }`)
		s.apply()
		prod, addresses := s.getCluster("prod"), s.listManaged()
		s.editFile("cluster/main.tf", "  node_pool {", "  tags = [\"changed\"]\n  node_pool {")
		s.requireDenial(applyCommand, wouldDestroy, "The ID comes from a data source")
		s.runAdvice(s.requireError(notReplaced, "apply", "-auto-approve", s.formatConsent("prod")), "--restore-state")
		if !slices.Equal(s.listManaged(), addresses) {
			t.Fatalf("the state went from %q to %q", addresses, s.listManaged())
		}
		s.requireEmptyPlan()
		s.requireObjects(prod, "settings", helmObject, helmRelease)
	})
}

func TestTerraform_APITokenSources(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newLightStack(t, tool, "testdata/stacks/own-token")
		s.WriteFile("terraform.tfvars", `do_token = "`+s.Env["DIGITALOCEAN_TOKEN"]+`"`+"\n")
		theirs := s.withAPIToken("theirs").withEnv("TF_VAR_do_token", s.Env["DIGITALOCEAN_TOKEN"])
		s.generateWith("--resource", clusterAddress, "--providers=kubernetes", "--token-env=DIGITALOCEAN_TOKEN")
		theirs.requireError("the digitalocean provider has another API token than doks-auth", "apply", "-auto-approve")
		s.requireApplied("1 added, 0 changed, 0 destroyed")

		for _, source := range []string{
			"--token-file=terraform.tfvars", "--token-env=TF_VAR_do_token",
			`--token-command=printenv "TF_VAR_do_token"`,
		} {
			s.generateWith("--resource", clusterAddress, "--providers=kubernetes", source)
			theirs.requireEmptyPlan()
			theirs.requireDenial("plan -replace="+clusterAddress, wouldDestroy)
		}
	})
}

func TestTerraform_BinariesInProjectWithHelm2(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := stack{newUser(t).InTerraformDirectory("docs/examples/flat"), tool}
		s.WriteFile("providers_override.tf", `terraform {
  required_providers {
    helm = { source = "registry.terraform.io/hashicorp/helm", version = "2.17.0" }
  }
}
`)
		s.generateWith("--resource", clusterAddress, "--providers", "kubernetes,helm2",
			"--command", "./bin/doks-auth", "--token-command", "printenv DIGITALOCEAN_TOKEN")
		s.init()
		s.run("fmt", "-check", "-diff")
		s.RequireNoError(os.Mkdir(filepath.Join(s.Dir, "bin"), 0o700))
		for _, name := range []string{"doks-auth", environment.ProviderBinary} {
			binary := filepath.Join(filepath.Dir(testenv.Binary), name)
			s.RequireNoError(os.Symlink(binary, filepath.Join(s.Dir, "bin", name)))
		}
		offPath := s.withEnv("PATH", os.Getenv("PATH"))
		offPath.apply()
		offPath.setVariable("node_size", "s-4vcpu-8gb")
		offPath.requireReplacement("prod", "apply", "-auto-approve", s.formatConsent("prod"))
		s.requireApps()
	})
}

func TestTerraform_NameUnknownDuringPlan(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/random-name")
		s.apply()
		// A new name alone is a change in place.
		first := s.getCluster("preview-")
		s.requireApplied("1 added, 1 changed, 1 destroyed", "-replace=terraform_data.suffix")
		if renamed := s.getCluster("preview-"); renamed.ID != first.ID || renamed.Name == first.Name {
			t.Fatalf("the rename left %+v", renamed)
		}
		const replace = applyCommand + "-replace=terraform_data.suffix -replace=" + clusterAddress
		s.requireDenial(replace, "this plan would destroy cluster", first.ID)
		s.requireReplacement("preview-", append(strings.Fields(replace), s.formatConsent("preview-"))...)
		s.requireObjects(s.getCluster("preview-"), "settings")
	})
}

func TestTerraform_TwoClustersInOneState(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/two-clusters")
		s.run("fmt", "-check", "-diff")
		s.apply()
		app, data := s.getCluster("app"), s.getCluster("data")

		const replace = "-replace=digitalocean_kubernetes_cluster.app"
		s.requireDenial("plan -var=doks_auth_data_replace="+app.ID+" "+replace,
			`would destroy cluster "app"`, "-var doks_auth_app_replace="+app.ID)
		// Concurrent plans each have their own stub API server.
		var plans sync.WaitGroup
		var kept, replaced testenv.Result
		plan := []string{
			"plan", "-lock=false", "-var=doks_auth_app_replace=" + app.ID, "-var=doks_auth_data_replace=" + data.ID,
		}
		plans.Go(func() { kept = s.Run(tool, slices.Concat(plan, []string{"-detailed-exitcode"})...) })
		plans.Go(func() { replaced = s.Run(tool, slices.Concat(plan, []string{"-out=saved", replace})...) })
		plans.Wait()
		if kept.ExitCode != 0 || !strings.Contains(replaced.Stdout, "2 to add, 1 to change, 1 to destroy") {
			t.Fatalf("%+v\n%+v", kept, replaced)
		}
		s.requireReplacement("app", "apply", "saved")
		s.requireObjects(s.getCluster("app"), "settings")
		s.requireObjects(data, helmObject, helmRelease)
	})
}

func TestTerraform_ClusterInAnotherState(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "testdata/stacks/elsewhere")
		s.run("fmt", "-check", "-diff")
		s.requireDenial(applyCommand, `no cluster named "prod"`)
		prod := s.AddCluster("prod")
		s.apply()
		theirs := s.withAPIToken("theirs")
		theirs.requireDenial(destroyCommand, otherTeam)

		// The other team gets a cluster of the same name, which then moves to ours while the first is renamed.
		green, err := s.API.AddCluster(fakeapi.Cluster{Team: "theirs", Name: "prod"})
		s.RequireNoError(err)
		theirs.requireDenial(applyCommand, otherTeam)
		s.API.UpdateCluster(green.ID, func(c *fakeapi.Cluster) { c.Team = testenv.Team })
		s.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.Name = "old" })
		denial := s.requireDenial(applyCommand, "would switch from", "_replace="+prod.ID)
		s.withEnv("KUBE_TOKEN", "stale").requireDenial(applyCommand, "unset KUBE_TOKEN")
		s.runAdvice(denial, "_replace=", "-auto-approve")
		s.requireObjects(s.getCluster("prod"), helmObject, helmRelease)
		s.requireObjects(prod, helmObject, helmRelease)

		// Once the recorded cluster is deleted, a plain apply follows the name.
		s.API.DeleteCluster(prod.ID)
		s.API.DeleteCluster(green.ID)
		s.AddCluster("prod")
		s.apply()
		s.requireObjects(s.getCluster("prod"), helmObject, helmRelease)

		s.WriteFile("name.tf", `locals { name = "prod${substr(timestamp(), 0, 0)}" }`)
		s.generateWith("--name-from=local.name", "--providers=helm")
		s.requireDenial(applyCommand, "name is unknown during plan")
		s.WriteFile("name.tf", `locals { name = "prod" }`)
		s.requireEmptyPlan()

		// A destroy uninstalls even if no guard is in the state.
		s.run("state", "rm", guardAddress)
		s.destroy()
		s.requireObjects(s.getCluster("prod"))
	})
}

func TestTerraform_StackIsChildModule(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newLightStack(t, tool, "testdata/stacks/probed")
		s.RequireSuccess("sh", "-c", "mkdir platform && mv *.tf platform")
		s.WriteFile("main.tf", "module \"platform\" {\n  source = \"./platform\"\n}\n")
		s.init()
		s.apply()
		s.editFile("main.tf", "}", "  node_size = \"s-4vcpu-8gb\"\n}")
		denial := s.requireDenial(applyCommand, wouldDestroy, "add this argument to module.platform")
		s.editFile("main.tf", "}", findAdvice(denial, "doks_auth_replace")+"\n}")
		s.requireReplacement("prod", "apply", "-auto-approve")
	})
}

func TestTerraform_TestCommand(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.WriteFile("main.tftest.hcl", `run "create" {}`)
		s.API.TakeCounts()
		s.run("test")
		if issued := s.API.TakeCounts().OwnIssuedTokens; issued == 0 || len(s.listClusterIDs()) > 0 {
			t.Fatalf("the test issued %d tokens, and left the clusters %q", issued, s.listClusterIDs())
		}

		s.WriteFile("main.tftest.hcl", `mock_provider "digitalocean" {}
mock_provider "kubernetes" {}
mock_provider "helm" {}
provider "doksauth" { mock = true }
provider "doksauth" {
  alias = "guard"
  mock  = true
}
run "create" {}
`)
		s.withEnv("DIGITALOCEAN_TOKEN", "").run("test")
		if requests := s.API.TakeCounts().Requests; requests > 0 {
			t.Fatalf("the mocked test made %d API requests", requests)
		}
	})
}

func TestTerraform_Terragrunt(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t).InTerraformDirectory("docs/examples/terragrunt")
	s := stack{u, getProjectPath(u, ".tools/terraform/bin/terragrunt")}.withEnv("TG_TF_PATH", "terraform").
		withEnv("TG_NON_INTERACTIVE", "true").withEnv("TG_NO_COLOR", "true").withEnv("TF_CLI_ARGS", "")
	s.apply()
	s.requireError(wouldDestroy, "apply", "-auto-approve", "-replace="+clusterAddress)
	s.requireReplacement("prod", "apply", "-auto-approve", "-replace="+clusterAddress, s.formatConsent("prod"))
}

func TestTerraform_NameStaysText(t *testing.T) {
	s := newLightStack(t, "terraform", "testdata/stacks/elsewhere")
	s.WriteFile("main.tf", "output \"id\" { value = "+guardAddress+".cluster_id }\n")
	const name = `a"b\n ${file("x")} $${y} %{if z} %%{ {{.}} é$`
	cluster := s.AddCluster(name)
	s.generateWith(name, "--providers=helm")
	s.run("fmt", "-check", "-diff")
	s.apply()
	if actual := s.run("output", "-raw", "id"); strings.TrimSpace(actual) != cluster.ID {
		t.Errorf("the guard recorded %s, expected %s", actual, cluster.ID)
	}
}
