package token

import (
	"context"
	"time"

	"doks-auth/internal/doapi"
	"doks-auth/internal/tokencache"
)

// issueUnlessCached lets parallel callers share one new token.
func (p *Provider) issueUnlessCached(
	ctx context.Context, request Request, policy Policy, list tokencache.ClusterList, cluster doapi.Cluster,
) (tokencache.Record, error) {
	unlock, _ := p.Cache.Lock(ctx, p.getClusterKey(cluster.ID, request.Flags), lockTimeout, nil)
	defer unlock()
	record := p.loadRecords(request, list).getRecord(request, cluster)
	if isFresh(record, request.Flags.TTL, policy.RenewalLead, p.Now()) {
		return record, nil
	}
	if err := p.PrepareCredential(ctx); err != nil {
		return record, err
	}
	return p.issueToken(ctx, request.Flags, cluster, record)
}

// issueToken gives the record a new token, and stores it.
func (p *Provider) issueToken(
	ctx context.Context, flags Flags, cluster doapi.Cluster, record tokencache.Record,
) (tokencache.Record, error) {
	issued, err := p.API.IssueTokenWhenReady(ctx, cluster, flags.TTL)
	if err != nil {
		return record, err
	}
	p.Logf("issued a token for cluster %s that lives %s", cluster.ID, issued.Lifetime.Round(time.Second))
	record = withIssuedToken(record, issued, flags.TTL, p.Now())
	record.TokenFingerprint = p.API.Credential.Fingerprint()
	p.Cache.PutRecord(p.getClusterKey(cluster.ID, flags), record)
	p.removeExpiredOnce.Do(func() { p.Cache.RemoveExpired(p.Now()) })
	return record, nil
}

func withIssuedToken(
	record tokencache.Record, issued doapi.IssuedToken, ttl time.Duration, now time.Time,
) tokencache.Record {
	record.Token, record.CA = issued.Token, issued.CA
	record.RequestedSeconds, record.GrantedSeconds = int64(ttl.Seconds()), int64(issued.Lifetime.Seconds())
	record.APIExpiry, record.Expiry = issued.ExpiresAt, now.Add(issued.Lifetime)
	record.CheckedAt, record.OutageAt = now, time.Time{}
	return record
}

// GetClusterCA returns the CA of a cluster in list. The API sends a CA only with a token, so unless one is cached this
// issues a token and leaves it for GetToken. It never opens a browser. The credential must come from apitoken.Load.
func (p *Provider) GetClusterCA(
	ctx context.Context, cluster doapi.Cluster, list tokencache.ClusterList, ttl time.Duration,
) (string, error) {
	flags := Flags{TTL: ttl}
	unlock, _ := p.Cache.Lock(ctx, p.getClusterKey(cluster.ID, flags), lockTimeout, nil)
	defer unlock()
	if record := p.loadRecord(cluster.ID, flags, list); record.CA != "" {
		p.Logf("using the cached CA of cluster %s", cluster)
		return record.CA, nil
	}
	if cluster.SSO.Required {
		return p.API.GetSSOClusterCA(ctx, cluster.ID)
	}
	record, err := p.issueToken(ctx, flags, cluster, Snapshot{List: list}.getRecord(Request{}, cluster))
	return record.CA, err
}
