//go:build e2e

package e2e_test

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/terraform/tfstate"
)

const (
	clusterAddress = "digitalocean_kubernetes_cluster.this"
	guardAddress   = "doksauth_guard.this"
	wouldDestroy   = `this plan would destroy cluster "prod"`
	largerNodes    = "-var=node_size=s-4vcpu-8gb"

	// The names that listObjects gives for the examples' Helm release.
	helmObject  = "app-from-helm"
	helmRelease = "sh.helm.release.v1.app.v1"
)

// stack is a Terraform working directory.
type stack struct {
	testenv.User
	tool string
}

func runOnBothTools(t *testing.T, test func(t *testing.T, tool string)) {
	t.Parallel()
	for _, tool := range []string{"terraform", "tofu"} {
		t.Run(tool, func(t *testing.T) { test(t, tool) })
	}
}

// newStack copies an example and runs the commands in its first lines, as its reader would.
func newStack(t *testing.T, tool, example string) stack {
	return newStackForUser(newUser(t), tool, example)
}

// newLightStack is newStack with clusters that only authenticate requests, and so cost nothing to start.
func newLightStack(t *testing.T, tool, example string) stack {
	t.Parallel()
	return newStackForUser(testenv.NewUser(t), tool, example)
}

func newStackForUser(u testenv.User, tool, example string) stack {
	s := stack{u.InTerraformDirectory(example), tool}
	s.generate()
	s.init()
	return s
}

// generate runs the doks-auth commands in the comments of main.tf.
func (s stack) generate() {
	s.T.Helper()
	pattern := regexp.MustCompile(`(?m)^# (doks-auth terraform .*)$`)
	for _, match := range pattern.FindAllStringSubmatch(s.ReadFile("main.tf"), -1) {
		s.WithEnv("DIGITALOCEAN_TOKEN", "").RequireSuccess("sh", "-c", match[1])
	}
}

// generateWith writes the generated files with the given arguments.
func (s stack) generateWith(args ...string) {
	s.T.Helper()
	s.RequireSuccess("doks-auth", append([]string{"terraform", "--write"}, args...)...)
}

// init removes the lock file's checksums, or every run would spend a second on hashing the providers.
func (s stack) init() {
	s.T.Helper()
	s.run("init", "-upgrade")
	hashes := regexp.MustCompile(`(?s)  hashes = \[.*?\]\n`)
	s.WriteFile(".terraform.lock.hcl", hashes.ReplaceAllString(s.ReadFile(".terraform.lock.hcl"), ""))
}

func (s stack) withEnv(name, value string) stack { return stack{s.WithEnv(name, value), s.tool} }

// withAPIToken returns the stack with a new API token of the team, which lacks the denied scopes.
func (s stack) withAPIToken(team string, denied ...string) stack {
	return s.withEnv("DIGITALOCEAN_TOKEN", s.API.NewAPIToken(team, denied...))
}

func (s stack) run(args ...string) string {
	s.T.Helper()
	return s.RequireSuccess(s.tool, args...)
}

func (s stack) apply(args ...string) {
	s.T.Helper()
	s.run(append([]string{"apply", "-auto-approve"}, args...)...)
}

func (s stack) requireApplied(summary string, args ...string) {
	s.T.Helper()
	if output := s.run(append([]string{"apply", "-auto-approve"}, args...)...); !strings.Contains(output, summary) {
		s.T.Fatalf("expected %s:\n%s", summary, output)
	}
}

// requireError runs a command that must fail with the message, and returns its stderr.
func (s stack) requireError(message string, args ...string) string {
	s.T.Helper()
	return s.RequireFailure(message, s.tool, args...).Stderr
}

func (s stack) requireEmptyPlan() {
	s.T.Helper()
	s.run("plan", "-detailed-exitcode")
}

// setVariable gives a variable a value for all later commands.
func (s stack) setVariable(name, value string) {
	s.WriteFile(name+".auto.tfvars", fmt.Sprintf("%s = %q\n", name, value))
}

func (s stack) removeFile(name string) { s.RequireNoError(os.RemoveAll(filepath.Join(s.Dir, name))) }

// copyFile copies a file of the project into the stack.
func (s stack) copyFile(name, source string) {
	content, err := os.ReadFile(getProjectPath(s.User, source))
	s.RequireNoError(err)
	s.WriteFile(name, string(content))
}

// editFile replaces the first occurrence of old, which must exist.
func (s stack) editFile(name, old, replacement string) {
	s.T.Helper()
	before := s.ReadFile(name)
	if !strings.Contains(before, old) {
		s.T.Fatalf("%s does not contain %q", name, old)
	}
	s.WriteFile(name, strings.Replace(before, old, replacement, 1))
}

// getCluster returns the one cluster whose name has the prefix.
func (s stack) getCluster(prefix string) fakeapi.Cluster {
	s.T.Helper()
	matches := slices.DeleteFunc(s.API.ListClusters(testenv.Team), func(c fakeapi.Cluster) bool {
		return !strings.HasPrefix(c.Name, prefix)
	})
	if len(matches) != 1 {
		s.T.Fatalf("%d clusters have a name that starts with %s", len(matches), prefix)
	}
	return matches[0]
}

func (s stack) listClusterIDs() (ids []string) {
	for _, cluster := range s.API.ListClusters(testenv.Team) {
		ids = append(ids, cluster.ID)
	}
	return ids
}

// formatConsent returns the option that allows the replacement of the cluster whose name has the prefix.
func (s stack) formatConsent(prefix string) string {
	s.T.Helper()
	return "-var=doks_auth_replace=" + s.getCluster(prefix).ID
}

// runKubectl runs kubectl as an administrator of the cluster, without using the stack's token cache.
func (s stack) runKubectl(cluster fakeapi.Cluster, args ...string) string {
	s.T.Helper()
	observer := s.withAPIToken(cluster.Team).withEnv("HOME", s.T.TempDir())
	credential, err := testenv.ParseCredential(observer.RequireSuccess("doks-auth", "token", cluster.ID, "--no-cache"))
	s.RequireNoError(err)
	return observer.RequireSuccess("kubectl", append(args, "--server", cluster.Endpoint, "--token", credential.Token,
		"--certificate-authority", s.WriteFile("observer.crt", string(cluster.CA)))...)
}

// listObjects lists what a cluster really has in its default namespace.
func (s stack) listObjects(cluster fakeapi.Cluster) []string {
	s.T.Helper()
	return slices.Sorted(strings.FieldsSeq(s.runKubectl(cluster,
		"get", "configmaps,secrets,ingresses,cronjobs", "-o", "jsonpath={.items[*].metadata.name}")))
}

func (s stack) requireObjects(cluster fakeapi.Cluster, expected ...string) {
	s.T.Helper()
	slices.Sort(expected)
	if actual := s.listObjects(cluster); !slices.Equal(actual, expected) {
		s.T.Fatalf("cluster %s has %q, expected %q", cluster.Name, actual, expected)
	}
}

// requireApps checks that the cluster has what the flat example puts in it.
func (s stack) requireApps() {
	s.T.Helper()
	s.requireObjects(s.getCluster("prod"), "settings", helmObject, helmRelease)
}

// requireReplacement runs a command after which a new cluster must have the name, and the next plan must be empty.
func (s stack) requireReplacement(prefix string, args ...string) {
	s.T.Helper()
	old := s.getCluster(prefix)
	s.run(args...)
	if s.getCluster(prefix).ID == old.ID {
		s.T.Fatal("the cluster was not replaced")
	}
	s.requireEmptyPlan()
}

// requireUninstall runs a command that must uninstall the apps before it deletes the cluster.
func (s stack) requireUninstall(args ...string) {
	s.T.Helper()
	prod := s.getCluster("prod")
	// A failure to delete the cluster leaves it available for inspection.
	s.withAPIToken(testenv.Team, fakeapi.ScopeWrite).requireError("Unable to delete cluster", args...)
	s.requireObjects(prod)
	s.run(args...)
	if slices.Contains(s.listClusterIDs(), prod.ID) {
		s.T.Fatalf("%q did not delete the cluster", args)
	}
}

func (s stack) destroy(args ...string) {
	s.T.Helper()
	s.apply(append(args, "-destroy")...)
	if remaining := s.listManaged(); len(remaining) > 0 {
		s.T.Fatalf("the state still has %q", remaining)
	}
}

func (s stack) upgradeOutside(version string) {
	s.API.UpdateCluster(s.getCluster("prod").ID, func(c *fakeapi.Cluster) { c.Version = version })
}

func (s stack) resizeOutside(size string) {
	s.API.UpdateCluster(s.getCluster("prod").ID, func(c *fakeapi.Cluster) {
		c.NodePools = slices.Clone(c.NodePools)
		c.NodePools[0].Size = size
	})
}

// readState returns the current workspace's state.
func (s stack) readState() *tfstate.State {
	s.T.Helper()
	content, err := os.ReadFile(filepath.Join(s.Dir, "terraform.tfstate"))
	if err != nil || len(content) == 0 || s.Env["TF_WORKSPACE"] != "" {
		content = []byte(s.Run(s.tool, "state", "pull").Stdout)
	}
	state := new(tfstate.State)
	if strings.TrimSpace(string(content)) != "" {
		s.RequireNoError(json.Unmarshal(content, state))
	}
	return state
}

// listManaged returns the addresses of the state's managed resources.
func (s stack) listManaged() (addresses []string) {
	s.T.Helper()
	for _, entry := range s.readState().ListEntries(func(tfstate.Entry) bool { return true }) {
		addresses = append(addresses, entry.Address())
	}
	slices.Sort(addresses)
	return addresses
}

// requireDenial runs a command that must fail with one error that contains every expected text, and that must leave
// every cluster and the whole state. It returns the error.
func (s stack) requireDenial(command string, expected ...string) string {
	s.T.Helper()
	addresses, clusterIDs := s.listManaged(), s.listClusterIDs()
	stderr := s.requireError("Error: ", strings.Fields(command)...)
	flattened := strings.Join(strings.Fields(stderr), " ")
	isMissing := func(text string) bool { return !strings.Contains(flattened, text) }
	if strings.Count("\n"+stderr, "\nError: ") != 1 || slices.ContainsFunc(expected, isMissing) {
		s.T.Fatalf("%s: expected one error with %q:\n%s", command, expected, stderr)
	}
	if strings.Contains(stderr, "-refresh=false") || strings.Count(stderr, "_replace=") > 1 {
		s.T.Fatalf("%s: the error advises -refresh=false, or several replacements:\n%s", command, stderr)
	}
	if !slices.Equal(s.listManaged(), addresses) || !slices.Equal(s.listClusterIDs(), clusterIDs) {
		s.T.Fatalf("%s: the state went from %q to %q, and the clusters from %q to %q",
			command, addresses, s.listManaged(), clusterIDs, s.listClusterIDs())
	}
	return stderr
}

// findAdvice returns the suggested line of an error that contains the keyword, or "".
func findAdvice(stderr, keyword string) string {
	for line := range strings.Lines(stderr) {
		if strings.HasPrefix(line, "  ") && strings.Contains(line, keyword) {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// runAdvice runs the command that an error suggests, with any further arguments, and returns its stdout.
func (s stack) runAdvice(stderr, keyword string, args ...string) string {
	s.T.Helper()
	command := findAdvice(stderr, keyword)
	if command == "" {
		s.T.Fatalf("no suggested command contains %q:\n%s", keyword, stderr)
	}
	return s.RequireSuccess("sh", append([]string{"-c", command + ` "$@"`, "sh"}, args...)...)
}

func (s stack) writeAdvisedImport(stderr string) {
	s.WriteFile("import.tf", regexp.MustCompile(`(?s)import \{.*?\}`).FindString(stderr))
}

// addAdvisedImport adds the import block that an error suggests, applies it, and removes it.
func (s stack) addAdvisedImport(stderr string) {
	s.T.Helper()
	s.writeAdvisedImport(stderr)
	s.requireApplied("1 imported")
	s.removeFile("import.tf")
}

// supportsRefreshOnly is false for OpenTofu 1.11.5, which fails -refresh-only for any ephemeral resource.
func (s stack) supportsRefreshOnly() bool {
	return !strings.HasPrefix(s.run("version"), "OpenTofu v1.11.5\n")
}

// getRecordedID returns the ID that the state's only guard takes as consent.
func (s stack) getRecordedID() string {
	s.T.Helper()
	guards := s.readState().ListGuards()
	if len(guards) != 1 {
		s.T.Fatalf("the state has %d guards", len(guards))
	}
	return guards[0].GetAttribute[string]("cluster_id")
}
