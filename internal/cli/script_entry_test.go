package cli_test

import (
	"cmp"
	"encoding/base64"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func init() {
	registerCommand("run-entry", script.runEntry)
	registerCommand("save-doctl-entry", script.saveDoctlEntry)
	registerCommand("assert-only-changed", script.assertOnlyChanged)
}

// loadKubeconfig reads a file, or a list of them, as client-go does.
func (s script) loadKubeconfig(list string) *api.Config {
	var rules clientcmd.ClientConfigLoadingRules
	for _, path := range filepath.SplitList(list) {
		rules.Precedence = append(rules.Precedence, s.requireFiles(path)...)
	}
	config, err := rules.Load()
	s.Check(err)
	return config
}

// run-entry VAR|exits=CODE FILE [CONTEXT] [info=false] [sso=true] runs a kubeconfig's entry as a client would, less any
// wrapper, and checks it as assert-valid-token, assert-valid-id-token or assert-exit-code does.
func (s script) runEntry() {
	config := s.loadKubeconfig(s.args[1])
	name := config.CurrentContext
	if len(s.args) > 2 && !strings.Contains(s.args[2], "=") {
		name = s.args[2]
	}
	context := config.Contexts[name]
	if context == nil {
		s.Fatalf("there is no context %q", name)
	}
	user, cluster := config.AuthInfos[context.AuthInfo], config.Clusters[context.Cluster]
	if user.Token != "" || user.Exec == nil || !slices.Contains(user.Exec.Args, "token") {
		s.Fatalf("a client would not run doks-auth")
	}
	plugin := user.Exec
	plugin.Args = plugin.Args[slices.Index(plugin.Args, "token"):]
	if s.options["info"] != "false" {
		plugin.Env = append(plugin.Env, api.ExecEnvVar{
			Name:  "KUBERNETES_EXEC_INFO",
			Value: testenv.FormatExecInfo(cluster.Server, cluster.CertificateAuthorityData),
		})
	}
	for _, variable := range plugin.Env {
		defer s.Setenv(variable.Name, s.Getenv(variable.Name))
		s.Setenv(variable.Name, variable.Value)
	}
	if code, fails := s.options["exits"]; fails {
		if stdout, _ := s.runBinary(s.parseInt(code), plugin.Args); stdout != "" {
			s.Fatalf("a failure must leave stdout empty")
		}
		return
	}
	if s.Getenv(s.args[0]+"_URL") != strings.TrimSuffix(cluster.Server, "/") ||
		s.Getenv(s.args[0]+"_CA") != base64.StdEncoding.EncodeToString(cluster.CertificateAuthorityData) {
		s.Fatalf("the entry has another cluster's server or CA")
	}
	s.args = append(s.args[:1], plugin.Args[1:]...)
	if s.options["sso"] == "true" {
		s.assertValidIDToken()
	} else {
		s.assertValidToken()
	}
}

// save-doctl-entry FILE VAR [context=AUTH-CONTEXT] [alias=NAME] [namespace=NAME] [token=STATIC] adds an entry as doctl
// does.
func (s script) saveDoctlEntry() {
	path, config := s.MkAbs(s.args[0]), api.NewConfig()
	if _, err := os.Stat(path); err == nil {
		config = s.loadKubeconfig(path)
	}
	var cluster fakeapi.Cluster
	s.api.UpdateCluster(s.Getenv(s.args[1]), func(c *fakeapi.Cluster) { cluster = *c })
	name := "do-" + cluster.Region + "-" + cluster.Name
	user := &api.AuthInfo{Token: s.options["token"]}
	if user.Token == "" {
		user.Exec = &api.ExecConfig{APIVersion: "client.authentication.k8s.io/v1beta1", Command: "doctl",
			Args: []string{
				"kubernetes", "cluster", "kubeconfig", "exec-credential", "--version=v1beta1",
				"--context=" + cmp.Or(s.options["context"], "default"), cluster.ID,
			}}
	}
	config.CurrentContext, config.AuthInfos[name+"-admin"] = cmp.Or(s.options["alias"], name), user
	config.Clusters[name] = &api.Cluster{Server: cluster.Endpoint, CertificateAuthorityData: cluster.CA}
	config.Contexts[config.CurrentContext] = &api.Context{
		Cluster: name, AuthInfo: name + "-admin", Namespace: s.options["namespace"],
	}
	s.Check(clientcmd.WriteToFile(*config, path))
}

// assert-only-changed BEFORE AFTER CONTEXT... checks that exactly those contexts have changed for client-go,
// and that no namespace and not the current context changed.
func (s script) assertOnlyChanged() {
	before, after := s.loadKubeconfig(s.args[0]), s.loadKubeconfig(s.args[1])
	if before.CurrentContext != after.CurrentContext &&
		(after.CurrentContext != "" || after.Contexts[before.CurrentContext] != nil) {
		s.Fatalf("the current context is now %q", after.CurrentContext)
	}
	type meaning struct {
		cluster api.Cluster
		user    api.AuthInfo
	}
	meanings := func(config *api.Config) map[string]meaning {
		all := map[string]meaning{}
		for name, context := range config.Contexts {
			m := meaning{
				*cmp.Or(config.Clusters[context.Cluster], new(api.Cluster)),
				*cmp.Or(config.AuthInfos[context.AuthInfo], new(api.AuthInfo)),
			}
			m.cluster.LocationOfOrigin, m.user.LocationOfOrigin = "", ""
			all[name] = m
		}
		return all
	}
	old, now := meanings(before), meanings(after)
	var changed []string
	for name, context := range before.Contexts {
		if kept := after.Contexts[name]; kept != nil && kept.Namespace != context.Namespace {
			s.Fatalf("the namespace of %s is now %q", name, kept.Namespace)
		}
		if !reflect.DeepEqual(old[name], now[name]) {
			changed = append(changed, name)
		}
	}
	for name := range after.Contexts {
		if before.Contexts[name] == nil {
			changed = append(changed, name)
		}
	}
	if slices.Sort(changed); !slices.Equal(changed, slices.Sorted(slices.Values(s.args[2:]))) {
		s.Fatalf("the contexts that changed are %q", changed)
	}
}
