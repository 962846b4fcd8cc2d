//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

// readRecipe returns the code block of the page "CI and GitOps" that contains text, with its paths under u.Dir.
func readRecipe(u testenv.User, text string) string {
	u.T.Helper()
	page, err := os.ReadFile(getProjectPath(u, "docs/ci-gitops.md"))
	u.RequireNoError(err)
	for i, block := range strings.Split(string(page), "```") {
		if _, code, _ := strings.Cut(block, "\n"); i%2 == 1 && strings.Contains(code, text) {
			return strings.NewReplacer("/etc/", u.Dir+"/etc/", "/var/", u.Dir+"/var/").Replace(code)
		}
	}
	u.T.Fatalf("no code block contains %q", text)
	return ""
}

func TestGitOpsRecipes(t *testing.T) {
	u := newUser(t)
	prod, management := u.AddCluster("prod"), u.AddCluster("management")
	u.WriteFile("etc/doks-auth/token", u.Env["DIGITALOCEAN_TOKEN"])
	controller := u.WithEnv("DIGITALOCEAN_TOKEN", "")
	checkArgoCDRecipe(controller, prod)
	for _, cluster := range []fakeapi.Cluster{prod, management} {
		checkClusterProfileRecipe(controller, cluster)
	}
	if count := u.API.TakeCounts().IssuedTokens; count != 2 {
		t.Errorf("%d tokens, expected one for each cluster", count)
	}
	checkFluxRecipe(u, prod)
}

// checkArgoCDRecipe builds the client's configuration from the Secret as Argo CD does, with no cluster information.
func checkArgoCDRecipe(u testenv.User, cluster fakeapi.Cluster) {
	ca := base64.StdEncoding.EncodeToString(cluster.CA)
	values := strings.NewReplacer("SERVER", cluster.Endpoint, "CA_BASE64", ca)
	var secret struct {
		Data struct{ Server, Config string } `yaml:"stringData"`
	}
	u.RequireNoError(yaml.Unmarshal([]byte(values.Replace(readRecipe(u, "execProviderConfig"))), &secret))
	var config struct {
		Exec struct {
			APIVersion string            `json:"apiVersion"`
			Command    string            `json:"command"`
			Args       []string          `json:"args"`
			Env        map[string]string `json:"env"`
		} `json:"execProviderConfig"`
		TLS struct {
			CA []byte `json:"caData"`
		} `json:"tlsClientConfig"`
	}
	u.RequireNoError(json.Unmarshal([]byte(secret.Data.Config), &config, json.RejectUnknownMembers(true)))
	plugin := &api.ExecConfig{
		APIVersion: config.Exec.APIVersion, Command: filepath.Join(filepath.Dir(testenv.Binary), config.Exec.Command),
		Args: config.Exec.Args, InteractiveMode: api.NeverExecInteractiveMode,
	}
	for _, variables := range []map[string]string{u.Env, config.Exec.Env} {
		for name, value := range variables {
			plugin.Env = append(plugin.Env, api.ExecEnvVar{Name: name, Value: value})
		}
	}
	restConfig := &rest.Config{Host: secret.Data.Server, CAData: config.TLS.CA, ExecProvider: plugin}
	client, err := rest.HTTPClientFor(restConfig)
	u.RequireNoError(err)
	response, err := client.Get(secret.Data.Server + "/api/v1/namespaces")
	u.RequireNoError(err)
	response.Body.Close()
	if response.StatusCode != http.StatusOK {
		u.T.Errorf("Argo CD's configuration got status %d", response.StatusCode)
	}
}

func checkClusterProfileRecipe(u testenv.User, cluster fakeapi.Cluster) {
	providerFile := u.WriteFile("providers.json", readRecipe(u, `"providers"`))
	cmd := u.Command(getProjectPath(u, ".tools/clusterprofile/clusterprofile"), providerFile)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"status": {"accessProviders": [
		{"name": "doks-auth", "cluster": {"server": %q, "certificate-authority-data": %q}}]}}`,
		cluster.Endpoint, base64.StdEncoding.EncodeToString(cluster.CA)))
	if result := u.RunCommand(cmd); !strings.Contains(result.Stdout, "NamespaceList") {
		u.T.Errorf("the ClusterProfile of %s: %+v", cluster.Name, result)
	}
}

func checkFluxRecipe(u testenv.User, cluster fakeapi.Cluster) {
	const createNamespace = "kubectl create namespace flux-system; "
	recipe := readRecipe(u, "flux-system")
	command := []string{"exec", "management", "--", "sh", "-c"}
	u.RequireSuccess("doks-auth", append(command, createNamespace+recipe)...)
	u.API.UpdateCluster(cluster.ID, func(c *fakeapi.Cluster) { c.Name = "renamed" })
	u.RequireFailure("no cluster", "doks-auth", append(command, recipe)...)

	const readSecret = "kubectl -n flux-system get secret prod-kubeconfig -o jsonpath={.data.value} | base64 -d"
	kubeconfig := u.RequireSuccess("doks-auth", append(command, readSecret)...)
	if strings.Contains(kubeconfig, "exec:") || !strings.Contains(kubeconfig, cluster.Endpoint) {
		u.T.Error("the stored kubeconfig has a plugin, or another cluster's server")
	}
	u.RequireSuccess("kubectl", "--kubeconfig="+u.WriteFile("static", kubeconfig), "get", "namespaces")
}
