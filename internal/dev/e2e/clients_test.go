//go:build e2e

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/execcredential"
)

// clientSetup is one client with one kind of entry, in a home of its own, so that no other client repairs its cache.
type clientSetup struct {
	testenv.User
	name    string
	command []string
}

// entryKind gives a user a kubeconfig for a cluster named prod.
type entryKind struct {
	name  string
	write func(testenv.User, fakeapi.Cluster)
}

var (
	savedEntry = entryKind{"a saved entry", func(u testenv.User, _ fakeapi.Cluster) {
		u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	}}

	convertedEntry = entryKind{"a converted entry", func(u testenv.User, prod fakeapi.Cluster) {
		u.WriteFile(".config/doctl/config.yaml", "access-token: "+u.Env["DIGITALOCEAN_TOKEN"]+"\n")
		u.WriteFile(".kube/config", formatDoctlKubeconfig(prod))
		u.RequireSuccess("doks-auth", "kubeconfig", "convert")
	}}

	// With no exec in the wrapper, the plugin has a new parent on every run.
	wrappedEntry = entryKind{"a saved entry behind a wrapper", func(u testenv.User, prod fakeapi.Cluster) {
		savedEntry.write(u, prod)
		wrapper, path := u.WriteFile("wrapper", "#!/bin/sh\ndoks-auth \"$@\"\nexit $?\n"), filepath.Join(u.Dir, ".kube",
			"config")
		u.RequireNoError(os.Chmod(wrapper, 0o700))
		config, err := clientcmd.LoadFromFile(path)
		u.RequireNoError(err)
		config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Exec.Command = wrapper
		u.RequireNoError(clientcmd.WriteToFile(*config, path))
	}}

	readmeEntry = entryKind{"the README's entry", func(u testenv.User, prod fakeapi.Cluster) {
		readme, err := os.ReadFile(getProjectPath(u, "README.md"))
		u.RequireNoError(err)
		block := regexp.MustCompile("(?s)```yaml\n(users:\n- name: prod\n.*?)```").FindStringSubmatch(string(readme))
		if block == nil {
			u.T.Fatal("the README has no hand-written entry")
		}
		rest, _, _ := strings.Cut(formatManualKubeconfig(prod, "", ""), "users:")
		users := strings.Replace(block[1], "ENDPOINT", prod.Endpoint, 1)
		u.WriteFile(".kube/config", strings.Replace(rest, "user: u", "user: prod", 1)+users)
	}}
)

// formatDoctlKubeconfig is a kubeconfig as doctl saves it.
func formatDoctlKubeconfig(cluster fakeapi.Cluster, flags ...string) string {
	args := append([]string{"kubernetes, cluster, kubeconfig, exec-credential, --version=v1beta1, --context=default"},
		flags...)
	return strings.Replace(formatManualKubeconfig(cluster, execcredential.V1beta1, cluster.ID),
		"doks-auth, args: [token", "doctl, args: ["+strings.Join(args, ", "), 1)
}

// setUpClients gives each client each kind of entry.
func setUpClients(u testenv.User, prod fakeapi.Cluster, kinds ...entryKind) (setups []clientSetup) {
	programs := getProjectPath(u, "testdata/clients")
	for _, kind := range kinds {
		for _, command := range [][]string{
			{"kubectl", "get", "configmaps"},
			{"helm", "list"},
			{getProjectPath(u, ".tools/python/bin/python"), filepath.Join(programs, "list.py")},
			{"node", filepath.Join(programs, "list.js")},
			{"/usr/bin/ruby", filepath.Join(programs, "list.rb")},
		} {
			s := clientSetup{
				testenv.NewUserWithAPI(u.T, u.API), filepath.Base(command[0]) + " with " + kind.name, command,
			}
			kind.write(s.User, prod)
			setups = append(setups, s)
		}
	}
	return setups
}

// installMarkerRelease installs a release whose name every client prints, and which tells this cluster from the others.
func installMarkerRelease(u testenv.User, cluster fakeapi.Cluster) {
	admin := testenv.NewUserWithAPI(u.T, u.API)
	admin.WriteFile(".kube/config", formatManualKubeconfig(cluster, execcredential.V1, cluster.ID))
	admin.RequireSuccess("helm", "install", cluster.ID, getProjectPath(u, "docs/examples/chart"))
}

// run leaves no background process behind, as one would be long over before a user's next command.
func (s clientSetup) run() testenv.Result {
	defer s.WaitForBackground()
	return s.Run(s.command[0], s.command[1:]...)
}

func (s clientSetup) assertReaches(cluster fakeapi.Cluster, when string) {
	s.T.Helper()
	if result := s.run(); result.ExitCode != 0 || !strings.Contains(result.Stdout, cluster.ID) {
		s.T.Errorf("%s, %s: exit %d, expected to see %s\n%s%s",
			s.name, when, result.ExitCode, cluster.ID, result.Stdout, result.Stderr)
	}
}

// assertRecovers lets one command go wrong.
func (s clientSetup) assertRecovers(cluster fakeapi.Cluster, event string) {
	s.T.Helper()
	s.AgeRevalidations(31 * time.Second)
	s.run()
	s.assertReaches(cluster, "second command after "+event)
}

func TestClients_RecoverFromRevocation(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	installMarkerRelease(u, prod)
	setups := setUpClients(u, prod, savedEntry, convertedEntry, wrappedEntry, readmeEntry)
	for _, s := range setups {
		s.assertReaches(prod, "first call")
	}
	revokeTokens(u)
	for _, s := range setups {
		u.API.TakeCounts()
		s.assertRecovers(prod, "a revocation")
		if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 1 {
			t.Errorf("%s: %d issued tokens after a revocation, expected 1", s.name, issuedCount)
		}
	}
}

func TestClients_FollowReplacement(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	installMarkerRelease(u, prod)
	setups := setUpClients(u, prod, savedEntry, convertedEntry, wrappedEntry)
	for _, s := range setups {
		s.assertReaches(prod, "first call")
	}

	prod = u.ReplaceCluster(prod)
	installMarkerRelease(u, prod)
	for _, s := range setups {
		s.assertRecovers(prod, "a replacement")
	}

	prod = replaceKeepingOldServer(u, prod)
	installMarkerRelease(u, prod)
	for _, s := range setups {
		s.assertRecovers(prod, "a replacement whose old server lingers")
	}
}

// replaceKeepingOldServer leaves the old server running, and accepting its tokens.
func replaceKeepingOldServer(u testenv.User, old fakeapi.Cluster) fakeapi.Cluster {
	u.API.UpdateCluster(old.ID, func(c *fakeapi.Cluster) { c.Status.State = "deleting" })
	return u.AddCluster(old.Name)
}

// Node.js and Ruby say nothing of their server, so only the entry's --server keeps a token from the wrong one.
func TestClients_ManualEntryFailsAfterReplacement(t *testing.T) {
	u := newUser(t)
	prod := u.AddCluster("prod")
	installMarkerRelease(u, prod)
	setups := setUpClients(u, prod, readmeEntry)
	for _, s := range setups {
		s.assertReaches(prod, "first call")
	}
	replacement := replaceKeepingOldServer(u, prod)
	u.API.TakeCounts()
	for _, s := range setups {
		s.AgeRevalidations(31 * time.Second)
		s.run()
		if result := s.run(); result.ExitCode == 0 || !strings.Contains(result.Stderr, replacement.Endpoint) {
			t.Errorf("%s: exit %d, expected a failure that names the new server\n%s",
				s.name, result.ExitCode, result.Stderr)
		}
	}
	if issuedCount := u.API.TakeCounts().IssuedTokens; issuedCount != 0 {
		t.Errorf("%d issued tokens for clients of the old server", issuedCount)
	}
}
