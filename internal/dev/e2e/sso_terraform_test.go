//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
)

func TestTerraformTurnsSingleSignOnOff(t *testing.T) {
	t.Parallel()
	p := kubernetes.NewSSOUser(t)
	t.Cleanup(p.WaitForBackground)
	s := newStackForUser(p.User, "terraform", "docs/examples/flat")
	s.editFile("main.tf", " --write", " --write "+p.PortFlag)
	s.generate()
	s.apply()
	prod := s.getCluster("prod")

	// conda-forge's digitalocean provider is older than the sso block. With it, a tag is the change to the cluster
	// and the fake API does the rest.
	hasBlock := strings.Contains(s.run("providers", "schema", "-json"), `"sso":`)
	original := s.ReadFile("main.tf")
	change := func(on bool, apply func()) {
		expected := fakeapi.Cluster{}
		p.RequireSSO(&expected)
		expected.SSO.Enabled, expected.SSO.Required = on, on
		setting := fmt.Sprintf("tags = [\"sso-%t\"]\n", on)
		if hasBlock {
			setting = fmt.Sprintf("sso {\nenabled = %[1]t\nrequired = %[1]t\n"+
				"issuer_url = %[2]q\nclient_id = %[3]q\n}\n",
				on, expected.SSO.IssuerURL, expected.SSO.ClientID)
		}
		s.WriteFile("main.tf", strings.Replace(original, "  node_pool {", setting+"  node_pool {", 1))
		apply()
		if !hasBlock {
			s.API.UpdateCluster(prod.ID, func(c *fakeapi.Cluster) { c.SSO = expected.SSO })
		}
		if now := s.getCluster("prod"); now.ID != prod.ID || now.SSO.Required != on {
			t.Fatalf("the cluster is %s, with %+v", now.ID, now.SSO)
		}
	}

	change(true, func() { s.apply() })
	ci := s.withEnv("CI", "true")
	change(false, func() {
		ci.requireDenial("plan", "single sign-on needs a user")
		ci.apply("-target=" + guardAddress)
	})
	ci.requireEmptyPlan()
	assertWindowCount(p, 0, "CI")

	change(true, func() { s.apply() })
	change(false, func() { s.apply() })
	s.requireObjects(prod, "settings", helmObject, helmRelease)
	assertWindowCount(p, 1, "a user's plan and apply")

	change(true, func() { s.apply() })
	s.destroy()
	assertWindowCount(p, 0, "destroy")
}
