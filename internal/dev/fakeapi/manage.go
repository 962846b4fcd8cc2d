package fakeapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// listManagementRoutes are the calls with which Terraform creates, changes and deletes clusters.
func (s *Server) listManagementRoutes() []route {
	return []route{
		{"GET /v2/kubernetes/options", ScopeRead, serveOptions},
		{"POST " + clustersPath, ScopeWrite, s.serveCreate},
		{"PUT " + clustersPath + "/{id}", ScopeWrite, s.serveUpdate},
		{"POST " + clustersPath + "/{id}/upgrade", ScopeWrite, s.serveUpdate},
		{"DELETE " + clustersPath + "/{id}", ScopeWrite, s.serveDelete},
	}
}

// versions are those on offer, newest first. Any other has been superseded.
var versions = []string{"1.35.0-do.0", "1.34.2-do.0", "1.34.1-do.0"}

func serveOptions(w http.ResponseWriter, _ apiRequest) {
	type option struct {
		Slug              string `json:"slug"`
		KubernetesVersion string `json:"kubernetes_version,omitempty"`
	}
	offers := map[string][]option{
		"regions": {{Slug: "nyc1"}, {Slug: "sfo3"}, {Slug: "ams3"}, {Slug: "fra1"}, {Slug: "lon1"}},
		"sizes":   {{Slug: "s-1vcpu-2gb"}, {Slug: "s-2vcpu-2gb"}, {Slug: "s-2vcpu-4gb"}, {Slug: "s-4vcpu-8gb"}},
	}
	for _, slug := range versions {
		offers["versions"] = append(offers["versions"], option{slug, strings.TrimSuffix(slug, "-do.0")})
	}
	writeJSON(w, http.StatusOK, map[string]map[string][]option{"options": offers})
}

// resolveVersion takes a slug, a minor version or "latest".
func resolveVersion(requested string) (string, error) {
	for _, slug := range versions {
		if requested == slug || requested == "latest" || strings.HasPrefix(slug, requested+".") {
			return slug, nil
		}
	}
	return "", errors.New("validation error: invalid version slug")
}

// StopControlPlane makes a cluster's API server unreachable, while the cluster stays.
func (s *Server) StopControlPlane(id string) {
	var stop func()
	s.UpdateCluster(id, func(c *Cluster) { stop = c.stop })
	stop()
}

func (s *Server) serveCreate(w http.ResponseWriter, c apiRequest) {
	cluster := Cluster{Team: c.team}
	err := json.NewDecoder(c.Body).Decode(&cluster)
	if err == nil {
		cluster.Version, err = resolveVersion(cluster.Version)
	}
	if err == nil {
		cluster, err = s.AddCluster(cluster)
	}
	if err != nil {
		writeJSON(w, http.StatusUnprocessableEntity, apiError{"unprocessable_entity", err.Error()})
		return
	}
	writeJSON(w, http.StatusCreated, clusterResponse{cluster})
}

// serveUpdate serves a change of name, tags or single sign-on, and an upgrade.
func (s *Server) serveUpdate(w http.ResponseWriter, c apiRequest) {
	change := Cluster{SSO: c.cluster.SSO}
	if err := json.NewDecoder(c.Body).Decode(&change); err != nil {
		writeJSON(w, http.StatusUnprocessableEntity, apiError{"unprocessable_entity", err.Error()})
		return
	}
	s.UpdateCluster(c.cluster.ID, func(cluster *Cluster) {
		cluster.Name, cluster.Version = cmp.Or(change.Name, cluster.Name), cmp.Or(change.Version, cluster.Version)
		cluster.SSO = change.SSO
		if change.Tags != nil {
			cluster.Tags = change.Tags
		}
		c.cluster = *cluster
	})
	writeJSON(w, http.StatusAccepted, clusterResponse{c.cluster})
}

func (s *Server) serveDelete(w http.ResponseWriter, c apiRequest) {
	s.DeleteCluster(c.cluster.ID)
	w.WriteHeader(http.StatusNoContent)
}
