package fakecloud

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
)

type gkeCluster struct {
	Name             string `json:"name"`
	InitialNodeCount int    `json:"initialNodeCount"`
	Location         string `json:"location"`
	Status           string `json:"status"`
	Endpoint         string `json:"endpoint"`
	MasterAuth       struct {
		CA []byte `json:"clusterCaCertificate"`
	} `json:"masterAuth"`
	NetworkConfig struct {
		Network string `json:"network"`
	} `json:"networkConfig"`
	ShieldedNodes struct {
		Enabled bool `json:"enabled"`
	} `json:"shieldedNodes"`
	LegacyABAC struct{} `json:"legacyAbac"`
}

// NewGKE starts the API for the google provider.
func NewGKE(start Start) *Cloud {
	const clusters = "/v1/projects/{project}/locations/{location}/clusters"
	done := func(w http.ResponseWriter) { writeJSON(w, jsontext.Value(`{"name":"operation","status":"DONE"}`)) }
	c, mux := newCloud(start), http.NewServeMux()
	c.serveCluster(mux, clusters+"/{name}", done)
	mux.HandleFunc("POST "+clusters, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Cluster gkeCluster `json:"cluster"`
		}
		err := json.UnmarshalRead(r.Body, &request)
		if requested := request.Cluster; err == nil {
			err = c.createCluster(r.URL.Path+"/"+requested.Name, nil, func(started *cluster) (err error) {
				requested.Location, requested.Status = r.PathValue("location"), "RUNNING"
				requested.MasterAuth.CA = started.CA
				requested.Endpoint = strings.TrimPrefix(started.Endpoint, "https://")
				requested.NetworkConfig.Network = "projects/" + r.PathValue("project") + "/global/networks/default"
				started.body, err = json.Marshal(requested)
				return err
			})
		}
		if checkCreated(w, err) {
			done(w)
		}
	})
	server := httptest.NewServer(mux)
	c.stopServer = server.Close

	// Outside a universe of its own, the provider asks Google who the token belongs to.
	c.Provider = fmt.Sprintf(`
  access_token              = %q
  universe_domain           = "sandbox.invalid"
  container_custom_endpoint = "%s/v1/"
  compute_custom_endpoint   = "%[2]s/compute/v1/"
`, c.Token, server.URL)
	// Whatever its token, it also looks for default credentials. Without this file, it would ask a metadata server.
	c.Files = map[string]string{"GOOGLE_APPLICATION_CREDENTIALS": fmt.Sprintf(
		`{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c","token_uri":"%s/token"}`,
		server.URL)}
	return c
}
