package fakeapi

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The scopes that NewAPIToken can deny.
const (
	ScopeRead    = "kubernetes:read"
	ScopeAccess  = "kubernetes:access_cluster"
	ScopeAccount = "account:read"
	ScopeTags    = "tag:read"
	ScopeWrite   = "kubernetes:update"
	// RightAdmin is no scope. A token that is denied it has the Kubernetes user ViewerUser, with no role binding.
	RightAdmin = "cluster-admin"
)

// ViewerUser is the Kubernetes user of an API token that is denied RightAdmin.
const ViewerUser = "viewer"

const clustersPath = "/v2/kubernetes/clusters"

type route struct {
	pattern, scope string
	serve          func(http.ResponseWriter, apiRequest)
}

// apiRequest is an authenticated request. cluster is set if the path has an ID.
type apiRequest struct {
	*http.Request
	apiToken, team string
	cluster        Cluster
	denied         []string // scopes
}

// redactCluster returns a cluster as the API shows it to the caller.
func (c apiRequest) redactCluster(cluster Cluster) Cluster {
	switch {
	case slices.Contains(c.denied, ScopeTags):
		cluster.Tags = nil
	case !slices.Contains(cluster.Tags, "k8s"):
		cluster.Tags = append([]string{"k8s"}, cluster.Tags...)
	}
	return cluster.hidePendingEndpoint()
}

type apiError struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

type clusterResponse struct {
	Cluster Cluster `json:"kubernetes_cluster"`
}

// Handler serves the API, for a test that needs it behind a server of its own.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range append([]route{
		{"GET /v2/account", ScopeAccount, s.serveAccount},
		{"GET " + clustersPath, ScopeRead, s.serveList},
		{"GET " + clustersPath + "/{id}", ScopeRead, s.serveCluster},
		{"GET " + clustersPath + "/{id}/credentials", ScopeAccess, s.serveCredentials},
		{"GET " + clustersPath + "/{id}/kubeconfig", ScopeAccess, s.serveKubeconfig},
	}, s.listManagementRoutes()...) {
		mux.Handle(route.pattern, s.authenticate(route.scope, route.serve))
	}
	mux.HandleFunc("POST /review/{id}", s.serveTokenReview)
	return mux
}

func (s *Server) authenticate(scope string, serve func(http.ResponseWriter, apiRequest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := apiRequest{Request: r, apiToken: getBearerToken(r)}
		var latency time.Duration
		var fault *Fault
		s.withLock(func() {
			s.counts.Requests++
			latency, fault = s.settings.Latency, s.takeFault(r)
		})
		time.Sleep(latency)
		var token *apiToken
		s.withLock(func() {
			w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
			token = s.apiTokens[c.apiToken]
			if found := s.findCluster(r.PathValue("id")); found != nil {
				c.cluster = *found
			}
		})
		switch {
		case fault != nil:
			fault.serve(w, r)
		case token == nil:
			writeJSON(w, http.StatusUnauthorized, apiError{"Unauthorized", "Unable to authenticate you"})
		case slices.Contains(token.denied, scope):
			writeJSON(w, http.StatusForbidden,
				apiError{"Forbidden", "You are not authorized to perform this operation"})
		case r.PathValue("id") != "" && c.cluster.Team != token.team:
			writeJSON(w, http.StatusNotFound, apiError{"not_found", "cluster not found"})
		default:
			c.team, c.denied = token.team, token.denied
			serve(w, c)
		}
	}
}

func getBearerToken(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body, json.FormatNilSliceAsNull(true))
}

func getQueryInt(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return n
}

func (s *Server) serveAccount(w http.ResponseWriter, c apiRequest) {
	body := fmt.Sprintf(`{"account":{"team":{"uuid":"%x","name":%q}}}`, c.team, c.team)
	writeJSON(w, http.StatusOK, jsontext.Value(body))
}

func (s *Server) serveList(w http.ResponseWriter, c apiRequest) {
	var body struct {
		Clusters []Cluster `json:"kubernetes_clusters"`
		Links    struct {
			Pages struct {
				Next string `json:"next,omitempty"`
			} `json:"pages,omitzero"`
		} `json:"links,omitzero"`
		Meta struct {
			Total int `json:"total"`
		} `json:"meta"`
	}
	all := s.ListClusters(c.team)
	page, size := max(getQueryInt(c.Request, "page"), 1), min(cmp.Or(getQueryInt(c.Request, "per_page"), 20), 200)
	body.Meta.Total, body.Clusters = len(all), []Cluster{}
	for _, cluster := range all[min((page-1)*size, len(all)):min(page*size, len(all))] {
		body.Clusters = append(body.Clusters, c.redactCluster(cluster))
	}
	if page*size < len(all) {
		body.Links.Pages.Next = fmt.Sprintf("%s%s?page=%d&per_page=%d", s.URL, c.URL.Path, page+1, size)
	}
	writeJSON(w, http.StatusOK, body)
}

func (s *Server) serveCluster(w http.ResponseWriter, c apiRequest) {
	writeJSON(w, http.StatusOK, clusterResponse{c.redactCluster(c.cluster)})
}

func (s *Server) issueToken(c apiRequest) (token string, expires time.Time) {
	token = "doo_v1_" + generateHex(32)
	requested := time.Duration(getQueryInt(c.Request, "expiry_seconds")) * time.Second
	s.withLock(func() {
		expires = s.now().Add(cmp.Or(s.settings.Lifetime, requested, 7*24*time.Hour)).UTC().Truncate(time.Second)
		s.issued[token] = &Grant{ClusterID: c.cluster.ID, APIToken: c.apiToken, Expires: expires}
		s.counts.IssuedTokens++
		if strings.HasPrefix(c.UserAgent(), "doks-auth") {
			s.counts.OwnIssuedTokens++
		}
	})
	return token, expires
}

func (s *Server) serveCredentials(w http.ResponseWriter, c apiRequest) {
	token, expires := s.issueToken(c)
	writeJSON(w, http.StatusOK, struct {
		Server  string    `json:"server"`
		CA      []byte    `json:"certificate_authority_data"`
		Token   string    `json:"token"`
		Expires time.Time `json:"expires_at"`
	}{c.cluster.Endpoint, c.cluster.CA, token, expires})
}

// serveKubeconfig serves doctl's kubeconfig save.
func (s *Server) serveKubeconfig(w http.ResponseWriter, c apiRequest) {
	if c.URL.Query().Get("type") == "sso" {
		s.serveSSOKubeconfig(w, c)
		return
	}
	token, _ := s.issueToken(c)
	ca, _ := json.Marshal(c.cluster.CA)
	name := "do-" + c.cluster.Region + "-" + c.cluster.Name
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Config", "current-context": %[1]q,
"clusters": [{"name": %[1]q, "cluster": {"server": %[3]q, "certificate-authority-data": %[4]s}}],
"contexts": [{"name": %[1]q, "context": {"cluster": %[1]q, "user": %[2]q}}],
"users": [{"name": %[2]q, "user": {"token": %[5]q}}]}`, name, name+"-admin", c.cluster.Endpoint, ca, token)
}
