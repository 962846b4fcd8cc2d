// Package loopback serves a Kubernetes API handler on 127.0.0.1, over TLS, to clients that present a per-run secret.
package loopback

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/json/v2"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"doks-auth/internal/apiserver"
)

// Server is a running loopback server.
type Server struct {
	// Credentials are what a client needs. Their token is the per-run secret.
	Credentials apiserver.Credentials

	httpServer *http.Server
}

// Start serves handler until Close. It uses TLS because client-go sends no token without it.
func Start(handler http.Handler) (*Server, error) {
	certificate, err := generateCertificate()
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return nil, err
	}
	credentials := apiserver.Credentials{
		Endpoint: "https://" + listener.Addr().String(),
		CA:       string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		Token:    rand.Text(),
	}
	httpServer := &http.Server{
		Handler:           requireToken(credentials.Token, handler),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = httpServer.Serve(listener) }()
	return &Server{Credentials: credentials, httpServer: httpServer}, nil
}

// Close stops the server and closes its connections.
func (s *Server) Close() error { return s.httpServer.Close() }

func requireToken(token string, handler http.Handler) http.HandlerFunc {
	expected := []byte("Bearer " + token)
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), expected) != 1 {
			WriteStatus(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "Unauthorized")
			return
		}
		handler.ServeHTTP(w, r)
	}
}

// WriteStatus fails a request in the format of a Kubernetes API server.
func WriteStatus(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.MarshalWrite(w, metav1.Status{
		Kind: "Status", APIVersion: "v1",
		Status: metav1.StatusFailure, Reason: reason, Message: message, Code: int32(code),
	})
}

// generateCertificate returns a self-signed certificate, so that no other process can take over the port unnoticed.
func generateCertificate() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "doks-auth"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
