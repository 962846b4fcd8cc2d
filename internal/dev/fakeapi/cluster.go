package fakeapi

import (
	"cmp"
	"time"
)

// Cluster is a cluster, with the JSON that the API gives it.
type Cluster struct {
	Team string `json:"-"`
	CA   []byte `json:"-"`

	ID           string     `json:"id"`
	Name         string     `json:"name"`
	Region       string     `json:"region"`
	Version      string     `json:"version"`
	Endpoint     string     `json:"endpoint"`
	Tags         []string   `json:"tags"`
	AutoUpgrade  bool       `json:"auto_upgrade"`
	SurgeUpgrade bool       `json:"surge_upgrade"`
	VPC          string     `json:"vpc_uuid"`
	CreatedAt    time.Time  `json:"created_at"`
	NodePools    []NodePool `json:"node_pools"`
	Status       struct {
		State   string `json:"state"`
		Message string `json:"message,omitempty"`
	} `json:"status"`
	SSO struct {
		Enabled   bool   `json:"enabled"`
		Required  bool   `json:"required"`
		IssuerURL string `json:"issuer_url,omitempty"`
		ClientID  string `json:"client_id,omitempty"`
	} `json:"sso"`
	Firewall struct {
		Enabled bool `json:"enabled"`
	} `json:"control_plane_firewall"`
	Maintenance struct {
		StartTime string `json:"start_time"`
		Day       string `json:"day"`
	} `json:"maintenance_policy"`

	stop func()
}

// NodePool is a group of nodes of one size.
type NodePool struct {
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	Size  string   `json:"size"`
	Count int      `json:"count"`
	Tags  []string `json:"tags"`
	Nodes []node   `json:"nodes"`
}

type node struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Status struct {
		State string `json:"state"`
	} `json:"status"`
}

func (c *Cluster) fillDefaults(now time.Time) {
	c.Region, c.Version = cmp.Or(c.Region, "nyc1"), cmp.Or(c.Version, "1.34.1-do.0")
	c.Status.State = cmp.Or(c.Status.State, "running")
	c.Maintenance.StartTime = cmp.Or(c.Maintenance.StartTime, "00:00")
	c.Maintenance.Day = cmp.Or(c.Maintenance.Day, "any")
	c.CreatedAt = now.UTC()
	pools := append([]NodePool{}, c.NodePools...)
	if len(pools) == 0 {
		pools = []NodePool{{Name: "default", Size: "s-2vcpu-4gb", Count: 3}}
	}
	for i := range pools {
		pools[i].ID, pools[i].Nodes = generateHex(16), make([]node, pools[i].Count)
		for j := range pools[i].Nodes {
			n := &pools[i].Nodes[j]
			n.ID, n.Name, n.Status.State = generateHex(16), pools[i].Name+"-"+generateHex(3), "running"
		}
	}
	c.NodePools = pools
}

// hidePendingEndpoint hides the endpoint of a cluster that is still starting, as the API does.
func (c Cluster) hidePendingEndpoint() Cluster {
	if c.Status.State == "provisioning" {
		c.Endpoint = ""
	}
	return c
}
