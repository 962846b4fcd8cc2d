package token

import (
	"context"
	"net/http"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/tokencache"
)

const (
	probeInterval = 10 * time.Second
	probeTimeout  = time.Second
)

// isRejected probes the API server with a cached token, and drops the token if it gets a 401.
func (p *Provider) isRejected(ctx context.Context, request Request, record tokencache.Record) bool {
	// A slow API may have used up the deadline.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	status, err := apiserver.Probe(ctx, request.Server, GetCredentials(record))
	if err != nil {
		p.Logf("cannot probe the cluster with the cached token: %v", err)
		if p.API.Credential.NeedsCommand() && request.IsBackground {
			p.Cache.MarkClusterListStale(p.getListKey())
		}
		return false
	}
	p.Logf("the cluster responds to the cached token with %d", status)
	if status == http.StatusUnauthorized {
		p.updateIfCurrent(request.Flags, record, func(stored *tokencache.Record) {
			stored.Token, stored.RejectedAt = "", p.Now()
		})
		return true
	}
	if record.CheckedAt.IsZero() {
		p.updateIfCurrent(request.Flags, record, func(stored *tokencache.Record) { stored.CheckedAt = p.Now() })
	}
	return false
}

// recordDelivery notes that the client gets the result's token, and reports whether to probe with it first.
func (p *Provider) recordDelivery(request Request, result Result) (needsProbe bool) {
	record := result.Record
	if record.Token == "" {
		return false
	}
	isDue := request.IsBackground
	if !isDue {
		delivery := tokencache.Delivery{
			ClientPID: request.Client.PID, Token: record.Token,
			ForceProbe: !result.isNewToken && (request.Flags.Verify || record.CheckedAt.IsZero()),
		}
		key := p.getClusterKey(record.ClusterID, request.Flags)
		isDue = p.Cache.RecordDelivery(key, delivery, probeInterval, p.Now())
	}
	// An ID token cannot be revoked, and a cluster that rejects even new tokens must not cause one on every call.
	return isDue && !result.isNewToken && record.Issuer == "" &&
		!tokencache.IsWithin(probeInterval, record.RejectedAt, p.Now())
}

// GetCredentials returns what a record holds for calling its cluster.
func GetCredentials(record tokencache.Record) apiserver.Credentials {
	return apiserver.Credentials{Endpoint: record.Endpoint, CA: record.CA, Token: record.Token}
}

// GetCachedRecord returns the unexpired token that a request with these flags would be served for the cluster.
func (p *Provider) GetCachedRecord(
	clusterID string, flags Flags, list tokencache.ClusterList,
) (record tokencache.Record, found bool) {
	record = p.loadRecord(clusterID, flags, list)
	return record, isUnexpired(record, p.Now())
}

// RequestProbe makes the next caller probe the cluster's cached token before using it.
func (p *Provider) RequestProbe(clusterID string, flags Flags) {
	record := p.Cache.GetRecord(p.getClusterKey(clusterID, flags))
	p.updateIfCurrent(flags, record, func(stored *tokencache.Record) { stored.CheckedAt = time.Time{} })
}
