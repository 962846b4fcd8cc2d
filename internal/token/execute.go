package token

import (
	"context"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// executePlan executes a RefreshPlan.
func (p *Provider) executePlan(
	ctx context.Context, request Request, policy Policy, list tokencache.ClusterList, plan RefreshPlan,
) (Result, error) {
	result := Result{Record: plan.Record, Resolution: plan.Resolution, ClusterList: &list}
	switch plan.Action {
	case ActionReuse:
		return result, nil
	case ActionFallBack:
		return p.fallBack(request, plan, plan.Err), nil
	case ActionIssue, ActionLogIn:
		return p.renewToken(ctx, request, policy, list, plan)
	case ActionReportResolution:
		return result, p.newResolutionError(request, plan.Resolution, list.Clusters)
	case ActionRejectServer:
		return Result{}, p.newServerError(request, plan.Resolution.Cluster)
	default:
		return Result{}, plan.Err
	}
}

// renewToken gets a new token. If that fails with a transient error, it falls back on an unexpired one.
func (p *Provider) renewToken(
	ctx context.Context, request Request, policy Policy, list tokencache.ClusterList, plan RefreshPlan,
) (Result, error) {
	canFallBack := isUnexpired(plan.Record, p.Now()) && !policy.IsBackground
	if canFallBack {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readOutageTimeout)
		defer cancel()
	}
	cluster := plan.Resolution.Cluster
	var record tokencache.Record
	var err error
	if plan.Action == ActionLogIn {
		record, err = p.logIn(ctx, request, policy, cluster, plan.Record)
	} else {
		record, err = p.issueUnlessCached(ctx, request, policy, list, cluster)
	}
	switch {
	case canFallBack && (clierror.HasKind(err, clierror.Unavailable) || clierror.HasKind(err, clierror.NotReady)):
		result := p.fallBack(request, plan, err)
		result.Outage = nil // the name was revalidated
		return result, nil
	case err != nil:
		return Result{}, err
	case !isServerAllowed(request, record):
		return Result{}, p.newServerError(request, cluster)
	}
	return Result{Record: record, Resolution: plan.Resolution, ClusterList: &list, isNewToken: true}, nil
}

func (p *Provider) fallBack(request Request, plan RefreshPlan, outage error) Result {
	p.Logf("serving the cached token, as %v", outage)
	p.updateIfCurrent(request.Flags, plan.Record, func(stored *tokencache.Record) { stored.OutageAt = p.Now() })
	return Result{Record: plan.Record, Resolution: plan.Resolution, Outage: outage}
}

// updateIfCurrent changes the stored record unless another process has replaced its token.
func (p *Provider) updateIfCurrent(flags Flags, record tokencache.Record, update func(*tokencache.Record)) {
	if record.Token == "" {
		return
	}
	p.Cache.UpdateRecord(p.getClusterKey(record.ClusterID, flags), func(stored *tokencache.Record) {
		if stored.Token == record.Token {
			update(stored)
		}
	})
}

// newResolutionError is nil for the outcomes of a saved cluster, which the caller reads from Result.Resolution.
func (p *Provider) newResolutionError(request Request, resolution resolve.Result, clusters []doapi.Cluster) error {
	if request.Selector.Name == "" {
		return clierror.New(clierror.ClusterNotFound, "no cluster at the server %s is visible to the API token from %s",
			request.Server, p.API.Credential.Origin).
			WithHint("the cluster may have been replaced, or the API token may belong to another team")
	}
	return request.Selector.NewError(resolution, clusters, p.API.Credential)
}

func (p *Provider) newServerError(request Request, cluster doapi.Cluster) error {
	return clierror.New(clierror.ServerMismatch, "the server %s is not cluster %s, which is at %s; no token was given",
		request.Server, cluster, cluster.Endpoint).
		WithHint("if the cluster was replaced, correct the server; "+
			"otherwise the API token from %s may be another team's",
			p.API.Credential.Origin)
}
