package token

import "doks-auth/internal/tokencache"

// SeedCache stores a result that has a ClusterList in another cache, where the same API token then gets a cache hit.
func (p *Provider) SeedCache(cache tokencache.Cache, result Result, flags Flags) {
	cache.PutClusterList(p.getListKey(), *result.ClusterList, p.Now)
	cache.PutRecord(p.getClusterKey(result.Record.ClusterID, flags), result.Record)
}
