package doapi

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"doks-auth/internal/clierror"
)

// Cluster is the used part of the API's description of a cluster.
type Cluster struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Region   string   `json:"region"`
	Version  string   `json:"version"`
	Endpoint string   `json:"endpoint"`
	Tags     []string `json:"tags"`
	VPC      string   `json:"vpc_uuid"`
	// CreatedAt is on the API's clock.
	CreatedAt time.Time `json:"created_at"`
	Status    struct {
		State   string `json:"state"`
		Message string `json:"message"`
	} `json:"status"`
	SSO struct {
		Enabled   bool   `json:"enabled"`
		Required  bool   `json:"required"`
		IssuerURL string `json:"issuer_url"`
		ClientID  string `json:"client_id"`
	} `json:"sso"`
	Firewall struct {
		Enabled bool `json:"enabled"`
	} `json:"control_plane_firewall"`
	NodePools []NodePool `json:"node_pools"`
}

// NodePool is a group of nodes of one size.
type NodePool struct {
	Name string   `json:"name"`
	Size string   `json:"size"`
	Tags []string `json:"tags"`
}

func (c Cluster) String() string {
	return fmt.Sprintf("%q (%s, %s)", c.Name, c.Region, c.ID)
}

// NodeSize is the size of the pool that Terraform tagged as the default, or else of the first.
func (c Cluster) NodeSize() string {
	if len(c.NodePools) == 0 {
		return ""
	}
	tagged := slices.IndexFunc(c.NodePools, func(pool NodePool) bool {
		return slices.Contains(pool.Tags, "terraform:default-node-pool")
	})
	return c.NodePools[max(tagged, 0)].Size
}

func (c Cluster) isDeleted() bool {
	return c.Status.State == "deleting" || c.Status.State == "deleted"
}

// HasFailed reports whether the cluster is in a state that waiting does not change.
func (c Cluster) HasFailed() bool { return c.Status.State == "error" }

// ValidateReady returns an error if the cluster cannot issue a token yet. One that has failed may still issue one.
func (c Cluster) ValidateReady() error {
	switch {
	case c.Endpoint == "" && c.HasFailed():
		return c.newFailedStateError()
	case c.Endpoint == "" || c.Status.State == "provisioning":
		return clierror.New(clierror.NotReady, "cluster %q is not ready yet: its state is %s", c.Name, c.Status.State).
			WithHint("try again in a few minutes, or wait for it with --timeout 10m")
	}
	return nil
}

func (c Cluster) newFailedStateError() error {
	return clierror.New(clierror.NotReady, "cluster %q is in the state error: %.300s",
		c.Name, cmp.Or(c.Status.Message, "DigitalOcean gives no reason")).
		WithHint("waiting will not help; see the cluster in DigitalOcean's control panel")
}

// FindNewestCreationTime returns the latest CreatedAt of the clusters, or zero.
func FindNewestCreationTime(clusters []Cluster) (newest time.Time) {
	for i := range clusters {
		if clusters[i].CreatedAt.After(newest) {
			newest = clusters[i].CreatedAt
		}
	}
	return newest
}

// FindByID returns the cluster that has the ID.
func FindByID(clusters []Cluster, id string) (Cluster, bool) {
	index := slices.IndexFunc(clusters, func(c Cluster) bool { return c.ID == id })
	if index < 0 {
		return Cluster{}, false
	}
	return clusters[index], true
}

// HasSSO reports whether the cluster accepts single sign-on.
func (c Cluster) HasSSO() bool { return c.SSO.Enabled || c.SSO.Required }
