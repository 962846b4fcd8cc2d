package fakeapi

import (
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// serveSSOKubeconfig serves /kubeconfig?type=sso. The args are those that doctl reads; the API's own are undocumented.
func (s *Server) serveSSOKubeconfig(w http.ResponseWriter, c apiRequest) {
	if !c.cluster.SSO.Enabled {
		writeJSON(w, http.StatusBadRequest, apiError{"bad_request", "SSO is not enabled for this cluster"})
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	fmt.Fprintf(w, `apiVersion: v1
kind: Config
current-context: %[1]s
clusters:
- name: %[1]s
  cluster:
    server: %[2]s
    certificate-authority-data: %[3]s
contexts:
- name: %[1]s
  context: {cluster: %[1]s, user: %[1]s-admin}
users:
- name: %[1]s-admin
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: doctl
      args: [kubernetes, cluster, kubeconfig, exec-credential, --version=v1beta1, %[4]q, %[5]q, %[6]s]
`, "do-"+c.cluster.Region+"-"+c.cluster.Name, c.cluster.Endpoint, base64.StdEncoding.EncodeToString(c.cluster.CA),
		"--sso-issuer-url="+c.cluster.SSO.IssuerURL, "--sso-client-id="+c.cluster.SSO.ClientID, c.cluster.ID)
}

// Now is the time on the API's clock.
func (s *Server) Now() (now time.Time) {
	s.withLock(func() { now = s.now() })
	return now
}

// AcceptsIDToken reports whether the token is a current one for the cluster's issuer and client.
// Only the real API servers of the end-to-end tests check the signature too.
func (s *Server) AcceptsIDToken(clusterID, token string) (ok bool) {
	var claims struct {
		Issuer   string `json:"iss"`
		Audience string `json:"aud"`
		Expiry   int64  `json:"exp"`
	}
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return false
	}
	s.withLock(func() {
		c := s.findCluster(clusterID)
		ok = c != nil && c.SSO.Enabled && claims.Issuer == c.SSO.IssuerURL &&
			claims.Audience == c.SSO.ClientID && s.now().Unix() < claims.Expiry
	})
	return ok
}
