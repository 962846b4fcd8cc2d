//go:build e2e

package e2e_test

import (
	"encoding/json/v2"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

var (
	randomSeed      = flag.Uint64("terraform.seed", 1, "the seed of TestTerraform_RandomSteps")
	randomStepCount = flag.Int("terraform.steps", 6, "the number of steps in TestTerraform_RandomSteps")
)

// randomHistory applies random faults to the flat example, and checks the invariants after every command.
type randomHistory struct {
	stack  stack
	random *rand.Rand
	// staleConsent is true, or the ID of an earlier cluster.
	staleConsent string
}

func TestTerraform_RandomSteps(t *testing.T) {
	runOnBothTools(t, func(t *testing.T, tool string) {
		h := &randomHistory{
			stack:  newStack(t, tool, "docs/examples/flat"),
			random: rand.New(rand.NewPCG(*randomSeed, uint64(len(tool)))), staleConsent: "true",
		}
		h.stack.apply()
		for step := range *randomStepCount {
			t.Logf("step %d", step)
			h.injectRandomFault()
			if step == *randomStepCount-1 || h.random.IntN(2) == 0 {
				h.followAdvice()
			}
		}
	})
}

func (h *randomHistory) injectRandomFault() {
	s := h.stack
	if len(s.listClusterIDs()) == 0 {
		h.followAdvice()
	}
	id := s.getCluster("prod").ID
	consent, replace := "-var=doks_auth_replace="+id, "-replace="+clusterAddress
	actors := []stack{
		s, s.withAPIToken("theirs"), s.withAPIToken(testenv.Team, fakeapi.ScopeWrite),
		s.withAPIToken(testenv.Team, fakeapi.RightAdmin, fakeapi.ScopeWrite),
	}
	switch h.random.IntN(8) {
	case 0:
		s.resizeOutside([]string{"s-2vcpu-2gb", "s-4vcpu-8gb"}[h.random.IntN(2)])
		h.runCommand(s, "", "apply", "-auto-approve", "-var=doks_auth_replace="+h.staleConsent)
	case 1:
		s.upgradeOutside("1.35.0-do.0")
		h.runCommand(s, "", "apply", "-auto-approve")
	case 2, 3:
		h.runCommand(actors[2], id, "apply", "-auto-approve", replace, consent)
	case 4:
		h.runCommand(actors[1], "", []string{"apply", "destroy"}[h.random.IntN(2)], "-auto-approve", consent)
	case 5:
		h.runCommand(actors[3], "", "apply", "-auto-approve")
	case 6:
		if h.runCommand(s, "", "plan", "-out=saved", replace, consent).ExitCode == 0 {
			h.runCommand(actors[h.random.IntN(len(actors))], id, "apply", "saved")
		}
	case 7:
		s.T.Log("the cluster is deleted outside Terraform")
		s.API.DeleteCluster(id)
	}
	if !slices.Contains(s.listClusterIDs(), id) {
		h.staleConsent = id
	}
}

// followAdvice applies, and follows each error's advice until the stack is complete.
func (h *randomHistory) followAdvice() {
	s := h.stack
	for range 8 {
		result := h.runCommand(s, "", "apply", "-auto-approve")
		consent := strings.Fields(findAdvice(result.Stderr, "_replace="))
		switch {
		case result.ExitCode == 0:
			s.removeFile("import.tf")
			s.requireApps()
			return
		case len(consent) > 0 && findAdvice(result.Stderr, "import {") == "" && h.random.IntN(3) == 0:
			h.staleConsent = s.getCluster("prod").ID
			h.runCommand(s, h.staleConsent, append(consent[1:], "-auto-approve")...)
		case findAdvice(result.Stderr, "--restore-state") != "":
			s.T.Log(s.runAdvice(result.Stderr, "--restore-state"))
		case findAdvice(result.Stderr, "import {") != "":
			s.run("state", "rm", clusterAddress)
			s.writeAdvisedImport(result.Stderr)
		case findAdvice(result.Stderr, "size =") != "":
			s.setVariable("node_size", h.parseAdvisedValue(result.Stderr, "size ="))
		default:
			s.setVariable("kubernetes_version", h.parseAdvisedValue(result.Stderr, "version ="))
		}
	}
	s.T.Fatal("following the advice did not lead to a successful apply")
}

func (h *randomHistory) parseAdvisedValue(stderr, keyword string) string {
	_, quoted, _ := strings.Cut(findAdvice(stderr, keyword), "= ")
	value, err := strconv.Unquote(quoted)
	if err != nil {
		h.stack.T.Fatalf("the error gives no advice:\n%s", stderr)
	}
	return value
}

// runCommand runs a command that may delete only the cluster deletableID, and checks both invariants.
func (h *randomHistory) runCommand(actor stack, deletableID string, args ...string) testenv.Result {
	s := h.stack
	before := s.listClusterIDs()
	result := actor.Run(s.tool, args...)
	_, summary, _ := strings.Cut(result.Stderr, "Error: ")
	s.T.Logf("%q: exit %d %.80q", args, result.ExitCode, summary)
	for _, id := range before {
		if id != deletableID && !slices.Contains(s.listClusterIDs(), id) {
			s.T.Fatalf("cluster %s was deleted without consent", id)
		}
	}
	restorable := s.listRestorable()
	for _, cluster := range slices.Concat(s.API.ListClusters(testenv.Team), s.API.ListClusters("theirs")) {
		objects := s.listObjects(cluster)
		for object, address := range map[string]string{
			"settings": "kubernetes_config_map_v1.settings", helmRelease: "helm_release.app",
		} {
			if slices.Contains(objects, object) &&
				(!slices.Contains(restorable, address) || s.getRecordedID() != cluster.ID) {
				s.T.Fatalf("%s is in cluster %s, but neither in the state nor in its snapshot", address, cluster.ID)
			}
		}
	}
	return result
}

// listRestorable returns the addresses in the state or in the guard's snapshot.
func (s stack) listRestorable() []string {
	state := s.readState()
	var snapshot tfstate.Snapshot
	for _, entry := range state.ListGuards() {
		stored, err := entry.GetPrivate(guard.SnapshotKey)
		s.RequireNoError(err)
		if stored != nil {
			s.RequireNoError(json.Unmarshal(stored, &snapshot))
		}
	}
	return slices.Concat(s.listManaged(), state.Restore(snapshot))
}
