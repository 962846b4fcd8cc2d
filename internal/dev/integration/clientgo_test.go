package integration_test

import (
	"net/http"
	"net/url"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/execcredential"
)

// newClientConfig makes client-go's own exec authenticator call the binary.
func newClientConfig(u testenv.User, cluster fakeapi.Cluster, version string) *rest.Config {
	plugin := &api.ExecConfig{
		APIVersion: version, Command: testenv.Binary, Args: []string{"token", cluster.Name},
		InteractiveMode: api.NeverExecInteractiveMode, ProvideClusterInfo: true,
		Env: []api.ExecEnvVar{{Name: "XDG_CACHE_HOME", Value: u.Dir}},
	}
	for name, value := range u.Env {
		plugin.Env = append(plugin.Env, api.ExecEnvVar{Name: name, Value: value})
	}
	return &rest.Config{Host: cluster.Endpoint, CAData: cluster.CA, ExecProvider: plugin}
}

// assertRevocationFailsOneRequest revokes the token between the first and the second of three requests.
func assertRevocationFailsOneRequest(u testenv.User, config *rest.Config) {
	u.T.Helper()
	client, err := rest.HTTPClientFor(config)
	u.RequireNoError(err)
	for i, expected := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusOK} {
		if i == 1 {
			u.API.RevokeIssuedTokens()
		}
		response, err := client.Get(config.Host + "/version")
		u.RequireNoError(err)
		response.Body.Close()
		if response.StatusCode != expected {
			u.T.Errorf("request %d got %d, expected %d", i+1, response.StatusCode, expected)
		}
	}
}

func TestClientGo_RecoversFromRevocation(t *testing.T) {
	for _, version := range []string{execcredential.V1, execcredential.V1beta1} {
		u := testenv.NewUser(t)
		assertRevocationFailsOneRequest(u, newClientConfig(u, u.AddCluster("prod"), version))
	}
}

func TestClientGo_RecoversThroughProxyURL(t *testing.T) {
	u := testenv.NewUser(t)
	prod := u.AddCluster("prod")
	proxy, _ := startProxy(t, prod.Endpoint)
	proxyURL, err := url.Parse(proxy)
	u.RequireNoError(err)
	config := newClientConfig(u, prod, execcredential.V1)
	// Only the proxy leads from this address, another cluster's, to prod.
	config.Host, config.Proxy = u.AddCluster("other").Endpoint, http.ProxyURL(proxyURL)
	assertRevocationFailsOneRequest(u, config)
}
