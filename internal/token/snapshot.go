package token

import (
	"cmp"
	"slices"
	"time"

	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Snapshot is what the cache holds for a request.
type Snapshot struct {
	List tokencache.ClusterList
	// Records are those of the clusters that the request may mean, by cluster ID.
	Records map[string]tokencache.Record
}

// loadSnapshot reads the cache. It decodes only the clusters that the request may mean.
func (p *Provider) loadSnapshot(request Request) Snapshot {
	var namesOrIDs []string
	if request.Selector.Name != "" && !request.Selector.IsTag() {
		namesOrIDs = []string{request.Selector.Name, cmp.Or(request.Saved.ID, request.Selector.Name)}
	}
	list := p.Cache.GetClusterList(p.getListKey(), namesOrIDs...)
	if list.Format == 0 {
		return p.loadSnapshotWithoutList(request)
	}
	return p.loadRecords(request, list)
}

// loadSnapshotWithoutList reads a cache of format 1, in which each record stores when its cluster had which name.
func (p *Provider) loadSnapshotWithoutList(request Request) Snapshot {
	selector := request.Selector
	if request.Saved.ID != "" {
		selector = resolve.Selector{Name: request.Saved.ID}
	}
	record := p.Cache.GetRecord(p.getRecordKey(selector, request.Flags))
	cluster := record.GetCluster()
	cluster.Region = request.Selector.Region
	if record.ClusterID == "" || record.IsAmbiguous || record.Issuer != "" || !request.Selector.Matches(cluster) {
		return Snapshot{}
	}
	return p.loadRecords(request, tokencache.ClusterList{
		RequestedAt: record.CheckedAt, TokenFingerprint: record.TokenFingerprint, Clusters: []doapi.Cluster{cluster},
	})
}

func (p *Provider) loadRecords(request Request, list tokencache.ClusterList) Snapshot {
	snapshot := Snapshot{List: list, Records: map[string]tokencache.Record{}}
	for _, cluster := range list.Clusters {
		isCandidate := cluster.ID == request.Saved.ID || request.Selector.Matches(cluster) ||
			request.Selector.Name == "" && request.Server.Matches(cluster.Endpoint, "")
		if isCandidate {
			snapshot.Records[cluster.ID] = p.loadRecord(cluster.ID, request.Flags, list)
		}
	}
	return snapshot
}

func (p *Provider) loadRecord(clusterID string, flags Flags, list tokencache.ClusterList) tokencache.Record {
	record := p.Cache.GetRecord(p.getClusterKey(clusterID, flags))
	// A token command can come to print another API token.
	if record.ClusterID != clusterID ||
		cmp.Or(record.TokenFingerprint, list.TokenFingerprint) != list.TokenFingerprint {
		return tokencache.Record{}
	}
	return correctExpiry(record, list, p.Now())
}

// newQuery returns the request as a question for the resolution table.
func (s Snapshot) newQuery(request Request) resolve.Query {
	query := resolve.Query{Selector: request.Selector, Saved: request.Saved, FollowName: request.Flags.FollowName}
	index := slices.IndexFunc(s.List.Clusters, func(cluster doapi.Cluster) bool {
		record, isCandidate := s.Records[cluster.ID]
		return isCandidate && request.Server.IsKnown() && request.Server.Matches(cluster.Endpoint, record.CA)
	})
	if index >= 0 {
		query.ServerID = s.List.Clusters[index].ID
	}
	if query.Selector.Name == "" {
		query.Selector.Name = query.ServerID
	}
	return query
}

// getRecord returns the cluster's record, without its token if the request must not have that.
func (s Snapshot) getRecord(request Request, cluster doapi.Cluster) tokencache.Record {
	record := s.Records[cluster.ID]
	issuer := getRequiredIssuer(cluster, request.Flags)
	if record.Issuer != issuer || request.Flags.Refresh || record.Token == request.rejectedToken {
		record.Token, record.IsRefreshable = "", false
	}
	record.Issuer, record.TokenFingerprint = issuer, s.List.TokenFingerprint
	record.ClusterID, record.Endpoint = cluster.ID, cluster.Endpoint
	record.Name, record.Tags = cluster.Name, cluster.Tags
	return record
}

// findUsableRecord returns an unexpired token that everything in the request points at.
func (s Snapshot) findUsableRecord(request Request, now time.Time) (tokencache.Record, resolve.Result, bool) {
	resolution := resolve.ResolveCluster(s.newQuery(request), resolve.Observation{Clusters: s.List.Clusters})
	if !resolution.CanAuthenticate() {
		return tokencache.Record{}, resolution, false
	}
	record := s.getRecord(request, resolution.Cluster)
	return record, resolution, isUnexpired(record, now) && isServerAllowed(request, record)
}

func isServerAllowed(request Request, record tokencache.Record) bool {
	return !request.Server.IsKnown() || request.Server.Matches(record.Endpoint, record.CA)
}
