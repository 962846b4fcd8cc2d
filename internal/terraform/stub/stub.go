// Package stub is the Kubernetes API server that providers plan against while their cluster does not exist yet.
package stub

import (
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"doks-auth/internal/loopback"
)

// Handler serves a cluster with no objects. It is read-only.
type Handler struct {
	// ReportsMissing makes a read of an object return 404, which removes it from the state. Otherwise the read fails,
	// as only a data source reads during a first create.
	ReportsMissing bool
	// SchemaSource, if set, sends requests to the cluster that is being replaced. It gets those for schemas only.
	SchemaSource http.RoundTripper
	// IsApplying and ClusterFirstCommand, which applies the cluster alone, select the advice in an error.
	IsApplying          bool
	ClusterFirstCommand string
}

// Providers test for old versions, so a cluster that has no version yet reports a high one.
const versionBody = `{"gitVersion":"v1.99.0","major":"1","minor":"99"}`

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind := classifyPath(r.URL.Path)
	switch {
	case r.Method != http.MethodGet && h.IsApplying:
		loopback.WriteStatus(w, http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed,
			"doks-auth: the cluster was deleted after this plan was made. Plan again.")
	case r.Method != http.MethodGet:
		loopback.WriteStatus(w, http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed,
			"doks-auth: a dry run, as for helm's experiments.manifest, needs the new cluster. "+h.formatAdvice())
	case kind == pathSchema && h.forwardRequest(w, r):
	case r.URL.Path == "/version":
		writeJSON(w, versionBody)
	case kind == pathSchema && isManifestRequest(r):
		writeError(w, "a kubernetes_manifest needs a live cluster for its schema. "+h.formatAdvice()+
			" Remove a custom resource from the state with state rm, and apply its CRD with -target before it.")
	case kind == pathSchema:
		writeJSON(w, "{}")
	case kind == pathList && (h.ReportsMissing || strings.Contains(r.URL.Query().Get("labelSelector"), "owner=helm")):
		writeJSON(w, `{"kind":"List","apiVersion":"v1","metadata":{},"items":[]}`)
	case !h.ReportsMissing:
		writeError(w, "this plan creates the cluster, so nothing can be read from it yet. "+
			"Give a data source depends_on the cluster. Otherwise: "+h.formatAdvice())
	// kubernetes_endpoint_slice_v1 fails on a 404, but replaces a slice that has no name. Manifests accept only JSON.
	case strings.Contains(r.URL.Path, "/endpointslices/") && strings.Contains(r.Header.Get("Accept"), ","):
		writeJSON(w, "{}")
	default:
		loopback.WriteStatus(w, http.StatusNotFound, metav1.StatusReasonNotFound,
			"doks-auth: the new cluster will start empty")
	}
}

func (h Handler) formatAdvice() string {
	return "Apply the cluster first, with `" + h.ClusterFirstCommand + "`, and then run your command again."
}

// isManifestRequest reports whether a kubernetes_manifest sent the request. Its provider sets no user agent, so it
// has Go's own in its first request, and client-go's in discovery.
func isManifestRequest(r *http.Request) bool {
	return strings.HasPrefix(r.UserAgent(), "terraform-provider-kubernetes") ||
		r.URL.Path == "/apis" && strings.HasPrefix(r.UserAgent(), "Go-http-client")
}

type pathKind int

const (
	pathObject pathKind = iota
	pathList
	// pathSchema describes a cluster's kinds, and holds no object but CRDs.
	pathSchema
)

func classifyPath(path string) pathKind {
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	if slices.ContainsFunc(segments, func(segment string) bool { return strings.Trim(segment, ".") == "" }) {
		return pathObject
	}
	prefixLength := map[string]int{"api": 2, "apis": 3}[segments[0]]
	switch {
	case path == "/version" || segments[0] == "openapi" || len(segments) <= prefixLength,
		path == "/apis/apiextensions.k8s.io/v1/customresourcedefinitions":
		return pathSchema
	case prefixLength == 0:
		return pathObject
	}
	if rest := segments[prefixLength:]; len(rest) == 1 || len(rest) == 3 && rest[0] == "namespaces" {
		return pathList
	}
	return pathObject
}

// forwardRequest copies SchemaSource's response, and reports whether there was one.
func (h Handler) forwardRequest(w http.ResponseWriter, r *http.Request) bool {
	if h.SchemaSource == nil {
		return false
	}
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, r.URL.RequestURI(), nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", r.Header.Get("Accept"))
	response, err := h.SchemaSource.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body)
	return true
}

// writeError fails a request with a plain 403, the only response whose text client-go always shows.
func writeError(w http.ResponseWriter, message string) {
	http.Error(w, "doks-auth: "+message, http.StatusForbidden)
}

func writeJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
}
