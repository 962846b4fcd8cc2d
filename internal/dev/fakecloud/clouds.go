// Package fakecloud imitates on loopback as much of the GKE and AKS APIs as their Terraform providers need to
// create, read and delete a cluster. It is never linked into the binary.
package fakecloud

import (
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"doks-auth/internal/dev/fakeapi"
)

// Start runs a Kubernetes API that accepts the token, and the client certificate if there is one.
type Start func(token string, certificate []byte) (fakeapi.ControlPlane, error)

// Cloud is one account's clusters.
type Cloud struct {
	// Token logs in to every cluster, as the cloud's own login would.
	Token string
	// Provider, Files and Env point the cloud's Terraform provider at this server.
	Provider   string
	Files, Env map[string]string

	start      Start
	stopServer func()

	mu       sync.Mutex
	clusters map[string]cluster // by their path in the API
}

type cluster struct {
	fakeapi.ControlPlane
	// body is the API's JSON for the cluster, and kubeconfig is what AKS returns for it.
	body       jsontext.Value
	kubeconfig []byte
}

func newCloud(start Start) *Cloud {
	return &Cloud{Token: "cloud-token-" + rand.Text(), start: start, clusters: map[string]cluster{}}
}

// ListControlPlanes returns the control plane of each cluster that exists.
func (c *Cloud) ListControlPlanes() (planes []fakeapi.ControlPlane) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(c.clusters)) {
		planes = append(planes, c.clusters[path].ControlPlane)
	}
	return planes
}

// DeleteAll deletes every cluster, as someone could outside Terraform.
func (c *Cloud) DeleteAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cluster := range c.clusters {
		cluster.Stop()
	}
	clear(c.clusters)
}

// Close stops the API and every cluster.
func (c *Cloud) Close() {
	c.stopServer()
	c.DeleteAll()
}

var errExists = errors.New("already exists")

// createCluster starts a cluster, and lets describe say how the API shows it.
func (c *Cloud) createCluster(path string, certificate []byte, describe func(*cluster) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, exists := c.clusters[path]; exists {
		return errExists
	}
	plane, err := c.start(c.Token, certificate)
	if err != nil {
		return err
	}
	started := cluster{ControlPlane: plane}
	err = describe(&started)
	c.clusters[path] = started
	return err
}

// withCluster serves a call on the cluster at the request's path, less any suffix.
func (c *Cloud) withCluster(suffix string, serve func(http.ResponseWriter, string, cluster)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		path := r.URL.Path[:len(r.URL.Path)-len(suffix)]
		if found, ok := c.clusters[path]; ok {
			serve(w, path, found)
		} else {
			writeError(w, http.StatusNotFound, "not found")
		}
	}
}

// serveCluster adds the calls that read and delete a cluster.
func (c *Cloud) serveCluster(mux *http.ServeMux, pattern string, deleted func(http.ResponseWriter)) {
	mux.Handle("GET "+pattern, c.withCluster("", func(w http.ResponseWriter, _ string, found cluster) {
		writeJSON(w, found.body)
	}))
	mux.Handle("DELETE "+pattern, c.withCluster("", func(w http.ResponseWriter, path string, found cluster) {
		found.Stop()
		delete(c.clusters, path)
		deleted(w)
	}))
}

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, body)
}

func writeError(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	writeJSON(w, map[string]detail{"error": {message}})
}

// checkCreated reports whether a create succeeded, and responds with the error if not.
func checkCreated(w http.ResponseWriter, err error) bool {
	if errors.Is(err, errExists) {
		writeError(w, http.StatusConflict, err.Error())
	} else if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}
