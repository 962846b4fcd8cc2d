// Package guard decides whether a plan may replace the cluster that its state has recorded.
package guard

import (
	"context"
	"strings"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
)

// The keys of the guard's private state.
const (
	// SnapshotKey holds a tfstate.Snapshot from a consented plan until the replacement is complete.
	SnapshotKey = "snapshot"
	// EndpointKey holds an Endpoint.
	EndpointKey = "endpoint"
)

const probeTimeout = 10 * time.Second

// Record is what the guard stores about its cluster. Only ClusterID is required.
type Record struct {
	ClusterID string
	TeamID    string
	// TokenFingerprint identifies the team through an API token that may not read TeamID.
	TokenFingerprint string
	Endpoint         Endpoint
}

// Endpoint identifies a cluster's API server.
type Endpoint struct {
	Host string `json:"host"`
	CA   string `json:"cluster_ca_certificate"`
}

// Probe returns the status code of an anonymous request, or 0 if no server has a certificate from the CA.
func (e Endpoint) Probe(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, _ := apiserver.Probe(ctx, apiserver.Server{}, apiserver.Credentials{Endpoint: e.Host, CA: e.CA})
	return status
}

// Status is whether a cluster exists.
type Status int

const (
	// StatusUnconfirmed means that the cluster was not found, but may exist in another team or network.
	StatusUnconfirmed Status = iota
	// StatusLive means that the cluster exists.
	StatusLive
	// StatusDeleted means that the cluster's own team does not have it.
	StatusDeleted
)

// DefaultSource is where the digitalocean provider finds its API token. It never reads doctl's config.
var DefaultSource = apitoken.Source{Variables: strings.Join(apitoken.DefaultVariables, ",")}

// LoadAPI returns a client with the API token from source.
func LoadAPI(ctx context.Context, source apitoken.Source, getenv func(string) string) (*doapi.Client, error) {
	credential, err := apitoken.Load(ctx, source, getenv)
	if err != nil {
		return nil, err
	}
	return doapi.NewClient(credential, time.Now, func(string, ...any) {}), nil
}

// IsDigitalOcean reports whether the record is of a DigitalOcean cluster, whose ID is a UUID.
func (r Record) IsDigitalOcean() bool { return resolve.Selector{Name: r.ClusterID}.IsID() }

// LookUp finds the recorded cluster. It fails if api is of another team. api is nil for another cloud.
func (r Record) LookUp(ctx context.Context, api *doapi.Client) (doapi.Cluster, Status, error) {
	if api == nil {
		if r.Endpoint.Probe(ctx) != 0 {
			return doapi.Cluster{}, StatusLive, nil
		}
		return doapi.Cluster{}, StatusUnconfirmed, nil
	}
	cluster, found, err := api.GetCluster(ctx, r.ClusterID)
	if err != nil || found {
		return cluster, StatusLive, err
	}
	teamID, err := api.GetTeamID(ctx)
	switch {
	case err != nil:
		return cluster, StatusUnconfirmed, err
	case teamID != "" && teamID == r.TeamID, api.Credential.Fingerprint() == r.TokenFingerprint:
		return cluster, StatusDeleted, nil
	case teamID != "" && r.TeamID != "", r.Endpoint.Probe(ctx) != 0:
		return cluster, StatusUnconfirmed, NewTeamError(api)
	}
	return cluster, StatusUnconfirmed, nil
}

// NewTeamError reports that api is not of the team that has the state's cluster.
func NewTeamError(api *doapi.Client) error {
	return clierror.New(clierror.AccessDenied,
		"the API token from %s is not of the team that has this state's cluster", api.Credential.Origin).
		WithHint("Use that team's API token, for doks-auth and for the digitalocean provider.")
}
