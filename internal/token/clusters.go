package token

import (
	"context"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

const (
	// lockTimeout is how long a caller waits for another's API request before it makes its own.
	lockTimeout = 10 * time.Second
	// With a fallback, the wait for the lock takes at most this part of the timeout.
	lockTimeoutDivisor = 5
)

// listRequirement specifies which cluster list is recent enough, and how long to wait for it.
type listRequirement struct {
	startedAt time.Time
	maxAge    time.Duration
	// timeout is zero to wait until the context's deadline.
	timeout time.Duration
}

// getSharedClusterList waits for a running request, and uses its result only if that meets the requirement.
// Otherwise it makes a request, which all who are waiting by then can share.
func (p *Provider) getSharedClusterList(
	ctx context.Context, requirement listRequirement,
) (tokencache.ClusterList, error) {
	key := p.getListKey()
	meetsRequirement := func(requestedAt time.Time) bool {
		return isRecent(requestedAt, requirement.maxAge, requirement.startedAt, p.Now())
	}
	maxWait := lockTimeout
	if requirement.timeout > 0 {
		maxWait = requirement.timeout / lockTimeoutDivisor
	}
	waitStart := time.Now()
	unlock, _ := p.Cache.Lock(ctx, key, maxWait, func() bool {
		return meetsRequirement(p.Cache.GetClusterListTime(key))
	})
	defer unlock()
	waited := time.Since(waitStart)
	cached := p.Cache.GetClusterList(key)
	if !cached.IsStale && meetsRequirement(cached.RequestedAt) {
		p.Logf("using the cluster list that was requested at %s", cached.RequestedAt.Format(time.TimeOnly))
		return cached, nil
	}

	// A prompt of the token command does not count as time spent on the API.
	if err := p.PrepareCredential(ctx); err != nil {
		return tokencache.ClusterList{}, err
	}
	if requirement.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requirement.timeout-min(waited, maxWait))
		defer cancel()
	}
	return p.refreshClusterList(ctx, len(cached.Clusters))
}

// RefreshClusterList requests the team's clusters, caches them and records their last-seen time.
// The credential must come from apitoken.Load.
func (p *Provider) RefreshClusterList(ctx context.Context) (tokencache.ClusterList, error) {
	return p.refreshClusterList(ctx, 0)
}

func (p *Provider) refreshClusterList(ctx context.Context, expectedCount int) (tokencache.ClusterList, error) {
	list := tokencache.ClusterList{RequestedAt: p.Now(), TokenFingerprint: p.API.Credential.Fingerprint()}
	response, err := p.API.ListClustersExpecting(ctx, expectedCount)
	if clierror.HasKind(err, clierror.AccessDenied) {
		// An empty list keeps all of this API token's cached tokens from being served.
		list.IsStale = true
		p.Cache.PutClusterList(p.getListKey(), list, p.Now)
	}
	if err != nil {
		return tokencache.ClusterList{}, err
	}
	list.Clusters, list.ClockSkew = response.Clusters, response.ClockSkew
	p.Cache.PutClusterList(p.getListKey(), list, p.Now)
	if err := p.State.RecordLastSeen(ctx, list.Clusters, p.getAPITime(list)); err != nil {
		p.Logf("cannot record the last-seen times: %v", err)
	}
	return list, nil
}

// FindCluster returns the one cluster that the selector matches now, once it is ready, and the list that showed it.
// The credential must come from apitoken.Load.
func (p *Provider) FindCluster(
	ctx context.Context, selector resolve.Selector,
) (doapi.Cluster, tokencache.ClusterList, error) {
	list, err := p.RefreshClusterList(ctx)
	if err != nil {
		return doapi.Cluster{}, list, err
	}
	return p.WaitUntilReady(ctx, selector, list)
}

// WaitUntilReady is FindCluster for a caller that has just listed the clusters.
func (p *Provider) WaitUntilReady(
	ctx context.Context, selector resolve.Selector, list tokencache.ClusterList,
) (doapi.Cluster, tokencache.ClusterList, error) {
	for {
		cluster, err := selector.SelectOne(list.Clusters, p.API.Credential)
		if err != nil {
			return doapi.Cluster{}, list, err
		}
		errNotReady := cluster.ValidateReady()
		if errNotReady == nil || cluster.HasFailed() || !doapi.WaitBeforeRetry(ctx, doapi.PollInterval) {
			return cluster, list, errNotReady
		}
		p.Logf("%v; retrying", errNotReady)
		list, err = p.refreshClusterList(ctx, len(list.Clusters))
		if err != nil && ctx.Err() != nil {
			return cluster, list, errNotReady
		}
		if err != nil {
			return doapi.Cluster{}, list, err
		}
	}
}

func (p *Provider) getAPITime(list tokencache.ClusterList) time.Time {
	if list.ClockSkew == nil {
		return p.Now()
	}
	return p.Now().Add(*list.ClockSkew)
}
