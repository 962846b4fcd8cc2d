package fakecloud

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"encoding/pem"
	"fmt"
	"net/http"
	"time"

	"doks-auth/internal/dev/fakeapi"
)

const azureID = "00000000-0000-0000-0000-000000000001"

// aksCluster is returned as it was requested.
type aksCluster struct {
	Location   string         `json:"location"`
	Identity   jsontext.Value `json:"identity"`
	Properties jsontext.Value `json:"properties"`
}

// NewAKS starts the API, and the login to it, for the azurerm provider.
func NewAKS(start Start) (*Cloud, error) {
	const pattern = "/subscriptions/{subscription}/resourceGroups/{group}" +
		"/providers/Microsoft.ContainerService/managedClusters/{name}"
	c, mux := newCloud(start), http.NewServeMux()
	serveAzureLogin(mux)
	c.serveCluster(mux, pattern, func(w http.ResponseWriter) { w.WriteHeader(http.StatusAccepted) })
	mux.HandleFunc("PUT "+pattern, func(w http.ResponseWriter, r *http.Request) {
		if checkCreated(w, c.createAKS(r)) {
			// By default the provider waits ten seconds before it polls.
			w.Header().Set("Azure-AsyncOperation", "https://"+r.Host+"/operation")
			w.Header().Set("Retry-After", "0")
			writeJSON(w, struct{}{})
		}
	})
	mux.HandleFunc("GET /operation", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, jsontext.Value(`{"status":"Succeeded"}`))
	})
	const credentials = "/listClusterUserCredential"
	serveKubeconfig := func(w http.ResponseWriter, _ string, found cluster) {
		body := fmt.Sprintf(`{"kubeconfigs":[{"name":"clusterUser","value":%q}]}`, encodeBase64(found.kubeconfig))
		writeJSON(w, jsontext.Value(body))
	}
	mux.Handle("POST "+pattern+credentials, c.withCluster(credentials, serveKubeconfig))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, http.StatusNotFound, "not found")
	})

	server, ca, err := fakeapi.StartTLS(mux)
	if err != nil {
		return nil, err
	}
	c.stopServer = server.Close
	c.Provider = fmt.Sprintf(`
  metadata_host                   = %q
  subscription_id                 = %q
  tenant_id                       = %[2]q
  client_id                       = %[2]q
  client_secret                   = "hunter2"
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  resource_provider_registrations = "none"
`, server.Listener.Addr(), azureID)
	c.Files = map[string]string{"SSL_CERT_FILE": string(ca)}
	c.Env = map[string]string{"ARM_PROVIDER_ENHANCED_VALIDATION": "false"}
	return c, nil
}

// serveAzureLogin names this server for every service, and gives anyone a token.
func serveAzureLogin(mux *http.ServeMux) {
	mux.HandleFunc("GET /metadata/endpoints", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, jsontext.Value(fmt.Sprintf(
			`{"name":"Sandbox","resourceManager":%q,"microsoftGraphResourceId":%[1]q,
"authentication":{"loginEndpoint":%[1]q,"audiences":[%[1]q],"tenant":"common","identityProvider":"AAD"},
"suffixes":{"keyVaultDns":"vault.sandbox.invalid","storage":"storage.sandbox.invalid"}}`, "https://"+r.Host)))
	})
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", func(w http.ResponseWriter, _ *http.Request) {
		claims := base64.RawURLEncoding.EncodeToString(
			fmt.Appendf(nil, `{"oid":%q,"tid":%[1]q,"appid":%[1]q}`, azureID))
		writeJSON(w, jsontext.Value(fmt.Sprintf(
			`{"access_token":"e30.%s.unsigned","token_type":"Bearer","expires_in":3600}`, claims)))
	})
}

func (c *Cloud) createAKS(r *http.Request) error {
	var requested aksCluster
	if err := json.UnmarshalRead(r.Body, &requested); err != nil {
		return err
	}
	certificate, key, err := newAdministrator()
	if err != nil {
		return err
	}
	return c.createCluster(r.URL.Path, certificate, func(started *cluster) (err error) {
		started.kubeconfig = fmt.Appendf(nil,
			`{"clusters":[{"name":"aks","cluster":{"server":%q,"certificate-authority-data":%q}}],
"users":[{"name":"clusterUser","user":{"client-certificate-data":%q,"client-key-data":%q}}]}`,
			started.Endpoint, encodeBase64(started.CA), encodeBase64(certificate), encodeBase64(key))
		started.body, err = json.Marshal(requested)
		return err
	})
}

func encodeBase64(content []byte) string { return base64.StdEncoding.EncodeToString(content) }

// newAdministrator returns a self-signed client certificate and its key, in PEM. Each cluster has its own.
func newAdministrator() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "masterclient", Organization: []string{"system:masters"}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	key, err = x509.MarshalECPrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key}), err
}
