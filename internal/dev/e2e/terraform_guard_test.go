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
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/terraform/environment"
)

const (
	applyCommand   = "apply -auto-approve "
	destroyCommand = "destroy -auto-approve "
	otherTeam      = "is not of the team that has this state's cluster"
)

func requireNoReplacementAdvice(t *testing.T, denial string) {
	t.Helper()
	if strings.Contains(denial, "_replace=") {
		t.Fatalf("the error offers a replacement that would fail:\n%s", denial)
	}
}

func TestTerraform_GuardNamesCauseAndFix(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newLightStack(t, tool, "testdata/stacks/probed")
		s.apply()
		prod, original, consent := s.getCluster("prod"), s.ReadFile("main.tf"), s.formatConsent("prod")

		s.requireDenial(applyCommand+"-replace="+clusterAddress+" -target="+guardAddress, wouldDestroy, "-replace")
		s.editFile("main.tf", `"nyc1"`, `"sfo3"`)
		s.editFile("main.tf", `"prod"`, `"renamed"`)
		s.requireDenial(applyCommand, wouldDestroy, "The region changes from nyc1 to sfo3", "_replace="+prod.ID)
		s.requireDenial(applyCommand+"-refresh=false "+consent, "skips the refresh")
		s.editFile("main.tf", `"sfo3"`, `"mars1"`)
		unlisted := "plan -var=node_size=gpu-huge "
		requireNoReplacementAdvice(t, s.requireDenial(unlisted, wouldDestroy, "not offer the region mars1"))
		s.requireDenial(unlisted+consent, "not offer the node size gpu-huge", "DOKS_AUTH_SKIP_OPTIONS_CHECK="+prod.ID)
		s.withEnv("DOKS_AUTH_SKIP_OPTIONS_CHECK", prod.ID).run(strings.Fields(unlisted + consent)...)

		rename := strings.NewReplacer(`_cluster" "this"`, `_cluster" "main"`, ".this", ".main")
		s.WriteFile("main.tf", rename.Replace(original))
		s.generate()
		s.runAdvice(s.requireDenial(applyCommand, wouldDestroy, "no moved block"), "state mv")
		s.requireEmptyPlan()
		s.run("state", "mv", "digitalocean_kubernetes_cluster.main", clusterAddress)
		s.WriteFile("main.tf", original)
		s.generate()

		s.run("taint", clusterAddress)
		s.runAdvice(s.requireDenial(applyCommand, wouldDestroy, "is tainted"), "untaint")
		s.run("state", "rm", clusterAddress)
		s.addAdvisedImport(s.requireDenial(applyCommand, "no longer in the state"))

		// An upgrade in place needs no consent, and consent changes nothing about it.
		s.setVariable("kubernetes_version", "1.34.2-do.0")
		s.requireApplied("0 added, 1 changed, 0 destroyed", consent)

		// Consent that was left in CI names no cluster, or an earlier one.
		s.resizeOutside("s-4vcpu-8gb")
		s.withEnv("TF_VAR_doks_auth_replace", "true").requireDenial(applyCommand, wouldDestroy, "not this cluster's ID")
		leftover := s.withEnv("TF_VAR_doks_auth_replace", prod.ID)
		leftover.requireReplacement("prod", "apply", "-auto-approve")
		s.resizeOutside("s-4vcpu-8gb")
		leftover.requireDenial(applyCommand, wouldDestroy, `size = "s-4vcpu-8gb"`)
		s.setVariable("node_size", "s-4vcpu-8gb")

		// DigitalOcean upgrades the cluster, and no longer offers the pinned version.
		s.upgradeOutside("1.35.0-do.0")
		s.setVariable("kubernetes_version", "1.34.0-do.3")
		s.requireDenial(applyCommand+"-var=kubernetes_version=1.34", "the configured version 1.34 is lower")
		denial := s.requireDenial(destroyCommand, wouldDestroy, "ignore_changes", "not offer the version 1.34.0-do.3")
		requireNoReplacementAdvice(t, denial)
		s.requireDenial(destroyCommand+"-refresh=false", "skips the refresh")
		s.editFile("main.tf", "version = var.kubernetes_version", findAdvice(denial, "version ="))
		s.editFile("main.tf", "  node_pool {", "  vpc_uuid = \"new-vpc\"\n  node_pool {")
		s.requireDenial(applyCommand, "The vpc_uuid changes from none to new-vpc")
		s.editFile("main.tf", "  vpc_uuid = \"new-vpc\"\n", "")
		s.destroy()
	})
}

// The state has only a release, as helm takes any failure for "release gone" where other providers fail.
func TestTerraform_NoFailureRemovesARelease(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		s := newStack(t, tool, "docs/examples/flat")
		s.editFile("main.tf", `"settings" {`, "\"settings\" {\n  count = 0")
		s.editFile("main.tf", `"app" {`, "\"app\" {\n  count = var.releases")
		s.WriteFile("variables.tf", `variable "releases" { default = 1 }`)

		// This token may not read its team, so the guard records none.
		s.withAPIToken(testenv.Team, fakeapi.ScopeAccount).apply()
		prod, consent := s.getCluster("prod"), s.formatConsent("prod")
		theirs := s.withAPIToken("theirs")
		theirs.requireDenial(applyCommand+consent, otherTeam)
		s.requireApplied("0 added, 1 changed, 0 destroyed")

		s.checkWrongTeam(theirs, consent)
		s.checkViewerRole(prod)
		s.checkSavedPlan(theirs)
		s.checkNoDrift()

		s.withEnv("KUBE_CONFIG_PATH", s.writeKubeconfigWithToken()).requireEmptyPlan()
		s.withEnv("KUBE_TOKEN", "stale").requireDenial(applyCommand, "unset KUBE_TOKEN")
		revokeTokens(s.User)
		s.requireEmptyPlan()

		// OpenTofu prints this error twice.
		s.withOutageAtHelmRead(prod).requireError("became unavailable during the plan", "apply", "-auto-approve")
		if !slices.Contains(s.listManaged(), "helm_release.app[0]") {
			t.Fatalf("the outage left %q in the state", s.listManaged())
		}
		for _, command := range []string{applyCommand, applyCommand + "-refresh=false", destroyCommand} {
			s.requireDenial(command, "cannot reach the cluster")
		}
		// An unreachable cluster can still be replaced.
		s.requireReplacement("prod", "apply", "-auto-approve", "-replace="+clusterAddress, consent)
		s.requireObjects(s.getCluster("prod"), helmObject, helmRelease)

		s.requireDenial(destroyCommand+largerNodes+" "+s.formatConsent("prod"), "not uninstall them")
		s.requireUninstall("destroy", "-auto-approve")
	})
}

// withOutageAtHelmRead wraps doks-auth, so that the control plane stops when the helm provider requests its token.
func (s stack) withOutageAtHelmRead(cluster fakeapi.Cluster) stack {
	trigger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.API.StopControlPlane(cluster.ID)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	s.T.Cleanup(trigger.Close)
	wrapper := s.WriteFile("wrapper/doks-auth", fmt.Sprintf(`#!/bin/sh
grep -q provider-helm /proc/$PPID/cmdline && DIGITALOCEAN_API_URL=%s %s list >/dev/null 2>&1
exec %[2]s "$@"
`, trigger.URL, testenv.Binary))
	s.RequireNoError(os.Chmod(wrapper, 0o700))
	return s.withEnv("PATH", filepath.Dir(wrapper)+":"+s.Env["PATH"])
}

func (s stack) checkWrongTeam(theirs stack, consent string) {
	for _, command := range []string{
		applyCommand + consent, applyCommand + "-target=helm_release.app", applyCommand + "-refresh=false",
		applyCommand + "-refresh-only", destroyCommand + consent,
	} {
		theirs.requireDenial(command, otherTeam)
	}
	// The guard and the connection both report this one.
	addresses := s.listManaged()
	theirs.requireError(otherTeam, "destroy", "-auto-approve", "-refresh=false")

	// Only the digitalocean provider has the other team's token.
	s.WriteFile("token.tf", `provider "digitalocean" { token = "`+theirs.Env["DIGITALOCEAN_TOKEN"]+`" }`)
	s.requireDenial(destroyCommand, wouldDestroy, "The digitalocean provider has another team's API token")
	s.requireDenial(destroyCommand+"-refresh=false", "skips the refresh")
	s.withEnv("TF_CLI_ARGS_destroy", "-refresh=false").requireDenial(destroyCommand, "skips the refresh")
	s.removeFile("token.tf")
	if !slices.Equal(s.listManaged(), addresses) {
		s.T.Fatalf("the state went from %q to %q", addresses, s.listManaged())
	}
}

func (s stack) checkViewerRole(cluster fakeapi.Cluster) {
	s.runKubectl(cluster, "create", "clusterrolebinding", "viewer",
		"--clusterrole=system:aggregate-to-view", "--user="+fakeapi.ViewerUser)
	viewer := s.withAPIToken(testenv.Team, fakeapi.RightAdmin)
	viewer.requireDenial(applyCommand, "may not list secrets", `namespace "default"`)
	// The right is needed only in the namespaces that have a release.
	s.runKubectl(cluster, "create", "rolebinding", "editor",
		"--clusterrole=system:aggregate-to-edit", "--user="+fakeapi.ViewerUser)
	viewer.requireEmptyPlan()
}

// checkSavedPlan applies the removal of the release where the uninstall could not work.
func (s stack) checkSavedPlan(theirs stack) {
	providerOnly := s.T.TempDir()
	s.RequireNoError(os.Symlink(filepath.Join(filepath.Dir(testenv.Binary), environment.ProviderBinary),
		filepath.Join(providerOnly, environment.ProviderBinary)))
	for expected, machine := range map[string]stack{
		"cannot run the credential plugin": s.withEnv("PATH", providerOnly+":"+os.Getenv("PATH")),
		"unset KUBE_INSECURE":              s.withEnv("KUBE_INSECURE", "true"),
		otherTeam:                          theirs,
	} {
		s.run("plan", "-out=saved", "-var=releases=0")
		machine.requireDenial("apply saved", expected)
	}
	s.requireObjects(s.getCluster("prod"), helmObject, helmRelease)
}

func (s stack) checkNoDrift() {
	s.apply()
	serial := s.readState().Serial
	s.apply()
	if s.readState().Serial != serial {
		s.T.Errorf("an apply with no changes raised the serial from %d to %d", serial, s.readState().Serial)
	}
	if s.supportsRefreshOnly() {
		s.run("plan", "-refresh-only", "-detailed-exitcode")
	}
}
