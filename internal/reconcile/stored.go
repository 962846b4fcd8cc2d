package reconcile

import (
	"cmp"
	"slices"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
)

type (
	clusterItem = *kubeconfig.Item[kubeconfig.Cluster]
	contextItem = *kubeconfig.Item[kubeconfig.Context]
	userItem    = *kubeconfig.Item[kubeconfig.User]
)

// StoredEntry is an entry with its location in a kubeconfig. The location is zero if it is unknown.
type StoredEntry struct {
	Entry entry.Entry

	user     userItem
	contexts []contextItem
	// clusters are those of the contexts or, if there are none, the one named like the user.
	clusters []clusterItem
	// hintFlags go into each suggested repair command.
	hintFlags []string
}

// Label names an entry by its contexts, which are what users know.
func (s StoredEntry) Label() string {
	if len(s.contexts) == 0 {
		return "user " + s.user.Name
	}
	return formatContexts(s.contexts)
}

// HasContext reports whether the named context uses the entry.
func (s StoredEntry) HasContext(name string) bool { return slices.Contains(getNames(s.contexts), name) }

// ForContext returns the entry as one of its contexts uses it.
func (s StoredEntry) ForContext(config *kubeconfig.Config, name string) StoredEntry {
	narrowed, _ := readEntry(config, s.user, []contextItem{config.Contexts.Get(name)})
	return narrowed
}

// GetStaticCredential returns the key that keeps the entry's plugin from running, or "".
func (s StoredEntry) GetStaticCredential() string { return s.user.Fields.StaticCredential }

// ListServers returns the servers of the entry's contexts.
func (s StoredEntry) ListServers() []apiserver.Server {
	var servers []apiserver.Server
	for _, cluster := range s.clusters {
		servers = append(servers, getServer(cluster))
	}
	return servers
}

// getRegion falls back on doctl's names for an entry that does not record its region.
func (s StoredEntry) getRegion() string {
	region := cmp.Or(s.Entry.Saved.GetCluster().Region, s.Entry.Selector.Region)
	return cmp.Or(region, entry.ParseDoctlName(s.user.Name, getNames(s.clusters)).Region)
}

// MayBeInRegion is false only if region is set and the entry is known to be for another.
func (s StoredEntry) MayBeInRegion(region string) bool {
	return region == "" || cmp.Or(s.getRegion(), region) == region
}

func getServer(cluster clusterItem) apiserver.Server {
	fields := cluster.Fields
	return apiserver.Server{
		URL: fields.Server, CA: fields.CA, TLSServerName: fields.TLSServerName, ProxyURL: fields.ProxyURL,
	}
}

func hasEndpoint(cluster clusterItem, endpoint string) bool {
	return apiserver.Server{URL: cluster.Fields.Server}.Matches(endpoint, "")
}

// ownsCluster reports whether a cluster of the kubeconfig still has the entry's server, and not one that the user set.
func (s StoredEntry) ownsCluster(cluster clusterItem) bool {
	return len(s.clusters) > 0 && hasEndpoint(cluster, cmp.Or(s.Entry.Saved.Server, s.clusters[0].Fields.Server))
}

// refersTo reports whether the entry records the cluster or, if it records none, has its server.
func (s StoredEntry) refersTo(cluster doapi.Cluster) bool {
	if s.Entry.Saved.ID != "" {
		return s.Entry.Saved.ID == cluster.ID
	}
	return len(s.clusters) > 0 && hasEndpoint(s.clusters[0], cluster.Endpoint)
}

// withClusterOfServer gives an entry that records no cluster the one at its server, if there is one.
func (s StoredEntry) withClusterOfServer(clusters []doapi.Cluster) StoredEntry {
	if s.Entry.Saved.ID != "" {
		return s
	}
	if i := slices.IndexFunc(clusters, s.refersTo); i >= 0 {
		s.Entry.Saved.ID, s.Entry.Saved.Server = clusters[i].ID, clusters[i].Endpoint
	}
	return s
}
