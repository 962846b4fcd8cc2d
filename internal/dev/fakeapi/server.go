// Package fakeapi imitates the DigitalOcean API on loopback, for tests and the demo.
// It is never linked into the binary.
package fakeapi

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
	"uuid"
)

// Server holds teams, their clusters and the tokens issued for them.
type Server struct {
	URL string

	server *httptest.Server
	// start runs a cluster's Kubernetes API.
	start func(Cluster) (ControlPlane, error)

	mu        sync.Mutex
	apiTokens map[string]*apiToken
	clusters  []*Cluster
	issued    map[string]*Grant
	planes    []ControlPlane
	counts    Counts
	faults    []*Fault
	settings  Settings
}

// Settings change how the API behaves.
type Settings struct {
	Latency time.Duration
	// Skew is how far the API's clock is ahead of this machine's.
	Skew time.Duration
	// Lifetime, if set, is granted whatever a request asks for.
	Lifetime time.Duration
	// StartupDelay is how long a new minimal control plane drops connections.
	StartupDelay time.Duration
}

// Counts says what was requested since the last call of TakeCounts.
type Counts struct {
	Requests, IssuedTokens, Connections int
	// OwnIssuedTokens are the issued tokens whose user agent is doks-auth.
	// Probes are requests to a minimal control plane.
	OwnIssuedTokens, Probes int
}

// Grant is an issued token's record.
type Grant struct {
	ClusterID, APIToken string
	Expires             time.Time
	Revoked             bool
}

type apiToken struct {
	team   string
	denied []string // scopes
}

// New starts a fake API whose clusters have a minimal control plane.
func New() *Server {
	s := NewWithControlPlane(nil)
	s.start = s.startMinimal
	return s
}

// NewWithControlPlane starts a fake API that calls start for each new cluster.
func NewWithControlPlane(start func(Cluster) (ControlPlane, error)) *Server {
	s := &Server{start: start, apiTokens: map[string]*apiToken{}, issued: map[string]*Grant{}}
	s.server = httptest.NewUnstartedServer(s.Handler())
	s.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.withLock(func() { s.counts.Connections++ })
		}
	}
	s.server.Start()
	s.URL = s.server.URL
	return s
}

// Close stops the API and every control plane.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
	for _, plane := range s.planes {
		plane.Stop()
	}
}

func (s *Server) withLock(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) now() time.Time { return time.Now().Add(s.settings.Skew) }

// Configure changes the settings.
func (s *Server) Configure(change func(*Settings)) { s.withLock(func() { change(&s.settings) }) }

// TakeCounts returns the counts and starts them again from zero.
func (s *Server) TakeCounts() (counts Counts) {
	s.withLock(func() { counts, s.counts = s.counts, Counts{} })
	return counts
}

// NewAPIToken returns a token of the team that has every scope but the denied ones.
func (s *Server) NewAPIToken(team string, denied ...string) string {
	token := "dop_v1_" + generateHex(32)
	s.withLock(func() { s.apiTokens[token] = &apiToken{team, denied} })
	return token
}

// RevokeAPIToken makes the API answer the token with 401.
func (s *Server) RevokeAPIToken(token string) { s.withLock(func() { delete(s.apiTokens, token) }) }

// RevokeIssuedTokens revokes every cluster token issued so far.
func (s *Server) RevokeIssuedTokens() {
	s.withLock(func() {
		for _, grant := range s.issued {
			grant.Revoked = true
		}
	})
}

// GetGrant returns the record of an issued token.
func (s *Server) GetGrant(token string) (grant Grant, ok bool) {
	s.withLock(func() {
		if found := s.issued[token]; found != nil {
			grant, ok = *found, true
		}
	})
	return grant, ok
}

// AcceptsToken reports whether the cluster accepts the token.
func (s *Server) AcceptsToken(clusterID, token string) (ok bool) {
	s.withLock(func() {
		grant := s.issued[token]
		ok = grant != nil && grant.ClusterID == clusterID && !grant.Revoked && s.now().Before(grant.Expires)
		if c := s.findCluster(clusterID); c != nil && c.SSO.Required {
			ok = false
		}
	})
	return ok
}

// AddCluster creates a cluster. Only its team and name are required.
func (s *Server) AddCluster(c Cluster) (Cluster, error) {
	c.ID = uuid.New().String()
	plane, err := s.start(c)
	if err != nil {
		return c, err
	}
	c.Endpoint, c.CA, c.stop = plane.Endpoint, plane.CA, plane.Deleted
	s.withLock(func() {
		c.fillDefaults(s.now())
		s.clusters, s.planes = append(s.clusters, new(c)), append(s.planes, plane)
	})
	return c, nil
}

// ListClusters returns the team's clusters, oldest first.
func (s *Server) ListClusters(team string) (clusters []Cluster) {
	s.withLock(func() {
		for _, c := range s.clusters {
			if c.Team == team {
				clusters = append(clusters, *c)
			}
		}
	})
	return clusters
}

// UpdateCluster changes a cluster in place, as a rename or an upgrade does. It panics for an unknown ID.
func (s *Server) UpdateCluster(id string, change func(*Cluster)) {
	s.withLock(func() {
		c := s.findCluster(id)
		if c == nil {
			panic(fmt.Sprintf("fakeapi: no cluster has the ID %q", id))
		}
		change(c)
	})
}

// DeleteCluster removes a cluster and returns what it was. It panics for an unknown ID.
func (s *Server) DeleteCluster(id string) (old Cluster) {
	s.UpdateCluster(id, func(c *Cluster) {
		old = *c
		s.clusters = slices.DeleteFunc(s.clusters, func(other *Cluster) bool { return other == c })
	})
	old.stop()
	return old
}

// ReplaceCluster deletes a cluster and creates one like it, with a new ID, endpoint and CA.
func (s *Server) ReplaceCluster(id string) (Cluster, error) { return s.AddCluster(s.DeleteCluster(id)) }

func (s *Server) findCluster(id string) *Cluster {
	if index := slices.IndexFunc(s.clusters, func(c *Cluster) bool { return c.ID == id }); index >= 0 {
		return s.clusters[index]
	}
	return nil
}

func generateHex(bytes int) string {
	random := make([]byte, bytes)
	rand.Read(random)
	return hex.EncodeToString(random)
}
