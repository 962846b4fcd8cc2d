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
	"doks-auth/internal/terraform/environment"
)

const externalProvider = `terraform {
  required_providers {
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}
`

// upgradeGeneratedFile follows the changelog: --write repeats the command in the file's first line.
func (s stack) upgradeGeneratedFile() {
	s.generateWith()
	s.init()
}

func TestTerraform_TakesOverEarlierStates(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.WriteFile("external_override.tf", externalProvider)
		s.copyFile("doks-auth.tf", "testdata/formats/terraform-file-1.tf")
		s.init()
		s.apply()
		s.upgradeGeneratedFile()
		s.requireApplied("1 added, 0 changed, 1 destroyed")

		// The sample state describes the same configuration, so only its cluster's identity is substituted.
		prod := s.getCluster("prod")
		s.copyFile("terraform.tfstate", "testdata/formats/terraform-state-1.json")
		sample := s.readState().ListClusters()[0]
		s.WriteFile("terraform.tfstate", strings.NewReplacer(sample.GetAttribute[string]("id"), prod.ID,
			sample.GetAttribute[string]("endpoint"), prod.Endpoint).Replace(s.ReadFile("terraform.tfstate")))
		s.copyFile("doks-auth.tf", "testdata/formats/terraform-file-2.tf")
		s.requireDenial(applyCommand+largerNodes+" -var=doks_auth_replace=true", `unknown command "stand-in"`)

		s.upgradeGeneratedFile()
		requireNoReplacementAdvice(t, s.requireDenial(applyCommand+largerNodes, wouldDestroy))
		s.requireDenial(applyCommand+largerNodes+" "+s.formatConsent("prod"), "No guard has recorded the cluster yet")
		s.withAPIToken("theirs").requireDenial(applyCommand, otherTeam)
		s.requireApplied("1 added, 0 changed, 1 destroyed")
		s.requireEmptyPlan()
		s.requireObjects(prod, "settings", helmObject, helmRelease)
	})
}

func TestTerraform_AdoptsInterpolatedConfiguration(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.editFile("main.tf", `"settings" {`, "\"settings\" {\n  count = 0")
		s.removeFile("doks-auth.tf")
		s.copyFile("interpolated.tf", "docs/examples/interpolated.tf")
		s.apply()
		prod := s.getCluster("prod")
		s.copyFile("interpolated.tf", "docs/examples/exec.tf")
		s.requireEmptyPlan()
		s.removeFile("interpolated.tf")

		// The first plan is guarded, although it has only a release, and NAME is not the cluster's.
		s.generateWith("other-name", "--id", clusterAddress+".id")
		s.requireDenial(applyCommand+largerNodes, wouldDestroy)
		// A refresh does not plan the guard, and must still reach the cluster.
		s.generate()
		if s.supportsRefreshOnly() {
			s.apply("-refresh-only")
		}
		s.requireApplied("1 added, 0 changed, 0 destroyed")

		s.run("state", "rm", clusterAddress, guardAddress)
		s.addAdvisedImport(s.requireDenial(applyCommand, "This state does not manage that cluster"))
		s.editFile("main.tf", "  count = 0\n", "")
		s.runKubectl(prod, "create", "configmap", "settings")
		s.run("import", "kubernetes_config_map_v1.settings", "default/settings")
		s.requireApplied("0 destroyed")
		s.requireApps()

		s.checkSecrets()
	})
}

// checkSecrets plans and applies on a new machine, after every earlier token has expired.
func (s stack) checkSecrets() {
	s.API.Configure(func(settings *fakeapi.Settings) { settings.Skew = 8 * 24 * time.Hour })
	s.WaitForBackground()
	s.RequireNoError(os.RemoveAll(filepath.Join(s.Env["HOME"], ".cache", "doks-auth")))
	s.WriteFile("extra.tf", extraConfigMap)
	s.API.TakeCounts()
	s.run("plan", "-out=saved")
	plan := s.run("show", "-json", "saved")
	s.apply()
	if issued := s.API.TakeCounts().OwnIssuedTokens; issued != 1 {
		s.T.Errorf("two plans and an apply issued %d tokens", issued)
	}
	// The digitalocean provider stores a token of its own, so search for ours by value.
	credential, err := testenv.ParseCredential(s.RequireSuccess("doks-auth", "token", s.getCluster("prod").ID))
	s.RequireNoError(err)
	stored := plan + s.ReadFile("terraform.tfstate") + s.ReadFile("doks-auth.tf")
	for _, secret := range []string{credential.Token, s.Env["DIGITALOCEAN_TOKEN"]} {
		if strings.Contains(stored, secret) {
			s.T.Errorf("the secret %.8s... reached the plan, the state or the configuration", secret)
		}
	}
}

func TestTerraform_CloneWithAnotherBuild(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		t.Parallel()
		s := stack{testenv.NewUser(t).InTerraformDirectory("testdata/stacks/probed"), tool}
		// OpenTofu rewrites the lock entries of registry.terraform.io, so the providers get another host.
		mirror := filepath.Join(s.Env["HOME"], ".terraform.d", "plugins")
		s.RequireNoError(os.MkdirAll(mirror, 0o700))
		s.RequireSuccess("cp", "-rs", getProjectPath(s.User, ".tools/e2e/plugins/registry.terraform.io"),
			filepath.Join(mirror, "mirror.invalid"))
		s.WriteFile("providers.tf",
			strings.ReplaceAll(s.ReadFile("providers.tf"), "registry.terraform.io", "mirror.invalid"))
		s.generate()
		s.run("init")
		s.apply()
		s.checkClone(mirror)
	})
}

// checkClone commits the stack, and plans a clone of it with different binaries.
func (s stack) checkClone(mirrorDirectory string) {
	if !strings.Contains(s.ReadFile(".terraform.lock.hcl"), "h1:") {
		s.T.Fatal("the lock file has no checksums")
	}
	s.WriteFile(".gitignore", ".terraform/\n")
	clone := s
	clone.Dir = filepath.Join(s.T.TempDir(), "clone")
	s.RequireSuccess("sh", "-ec", `git init -q; git add .; git -c user.name=test -c user.email=test commit -qm stack
git clone -q --config core.autocrlf=true . "$0"`, clone.Dir)

	otherBuild := s.T.TempDir()
	for _, name := range []string{"doks-auth", environment.ProviderBinary} {
		binary, err := os.ReadFile(filepath.Join(filepath.Dir(testenv.Binary), name))
		s.RequireNoError(err)
		s.RequireNoError(os.WriteFile(filepath.Join(otherBuild, name), append(binary, "another build"...), 0o700))
	}
	clone = clone.withEnv("PATH", otherBuild+":"+os.Getenv("PATH"))
	clone.run("init", "-lockfile=readonly")
	clone.requireEmptyPlan()

	// A provider_installation block hides the launcher, until it has the mirror that doctor describes.
	clone.removeFile(".terraform")
	mirror := "filesystem_mirror {\npath = \"" + mirrorDirectory + "\"\n"
	config := clone.WriteFile("cli.tfrc", "provider_installation {\n"+mirror+"}\n}\n")
	clone = clone.withEnv("TF_CLI_CONFIG_FILE", config)
	clone.requireError(environment.ProviderSource, "init", "-lockfile=readonly")
	hints := clone.RequireFailure("hides the launcher", "doks-auth", "doctor", "prod")
	settings := regexp.MustCompile(`(path|include|exclude) = \S+`).FindAllString(hints.Stdout+hints.Stderr, 3)
	if len(settings) != 3 {
		s.T.Fatalf("doctor does not give the settings:\n%s%s", hints.Stdout, hints.Stderr)
	}
	clone.WriteFile("cli.tfrc", "provider_installation {\n"+mirror+settings[2]+"\n}\n"+
		"filesystem_mirror {\n"+settings[0]+"\n"+settings[1]+"\n}\n}\n")
	clone.run("init", "-lockfile=readonly")
}
