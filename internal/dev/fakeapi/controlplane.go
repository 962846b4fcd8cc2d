package fakeapi

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"
)

// ControlPlane is a cluster's running Kubernetes API.
type ControlPlane struct {
	Endpoint string
	CA       []byte
	// Deleted is called when the cluster is deleted, and Stop when the fake API closes.
	Deleted, Stop func()
}

// startMinimal serves just enough of Kubernetes to accept or reject a token.
// It keeps its port after a deletion, so that no later cluster gets the same endpoint.
func (s *Server) startMinimal(c Cluster) (ControlPlane, error) {
	var deleted atomic.Bool
	var readyAt time.Time
	s.withLock(func() { readyAt = time.Now().Add(s.settings.StartupDelay) })
	server, ca, err := StartTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.withLock(func() { s.counts.Probes++ })
		switch {
		case deleted.Load() || time.Now().Before(readyAt):
			panic(http.ErrAbortHandler)
		case s.AcceptsToken(c.ID, getBearerToken(r)) || s.AcceptsIDToken(c.ID, getBearerToken(r)):
			writeJSON(w, http.StatusOK, jsontext.Value(`{"major":"1","minor":"34","gitVersion":"v1.34.1"}`))
		default:
			writeJSON(w, http.StatusUnauthorized, jsontext.Value(
				`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Unauthorized","code":401}`))
		}
	}))
	if err != nil {
		return ControlPlane{}, err
	}
	return ControlPlane{Endpoint: server.URL, CA: ca, Deleted: func() { deleted.Store(true) }, Stop: server.Close}, nil
}

// StartTLS serves HTTPS on loopback with a new certificate, which is its own CA and is returned in PEM.
func StartTLS(handler http.Handler) (*httptest.Server, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "fakeapi " + generateHex(4)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return server, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

// ReviewURL is the token webhook for a real kube-apiserver that plays the cluster.
func (s *Server) ReviewURL(id string) string { return s.URL + "/review/" + id }

func (s *Server) serveTokenReview(w http.ResponseWriter, r *http.Request) {
	var review struct {
		APIVersion string `json:"apiVersion"`
		Spec       struct {
			Token string `json:"token"`
		} `json:"spec"`
	}
	if err := json.UnmarshalRead(r.Body, &review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	user := `{"username":"admin","groups":["system:masters"]}`
	grant, _ := s.GetGrant(review.Spec.Token)
	s.withLock(func() {
		if token := s.apiTokens[grant.APIToken]; token != nil && slices.Contains(token.denied, RightAdmin) {
			user = `{"username":"` + ViewerUser + `"}`
		}
	})
	writeJSON(w, http.StatusOK, jsontext.Value(fmt.Sprintf(
		`{"apiVersion":%q,"kind":"TokenReview","status":{"authenticated":%t,"user":%s}}`,
		review.APIVersion, s.AcceptsToken(r.PathValue("id"), review.Spec.Token), user)))
}
