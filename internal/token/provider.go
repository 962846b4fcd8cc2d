// Package token is the pipeline that turns a request into a cluster token:
//
//	loadSnapshot -> Decide -> observeClusters -> PlanRefresh -> executePlan
//
// A cache hit ends after Decide. Decide and PlanRefresh are pure.
package token

import (
	"context"
	"sync"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/clusterstate"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Provider gives out the cluster tokens of one API token.
type Provider struct {
	API   *doapi.Client
	Cache tokencache.Cache
	State clusterstate.Store
	Now   func() time.Time
	Logf  func(format string, args ...any)

	removeExpiredOnce sync.Once
}

// NewProvider returns a provider that logs as the cache does.
func NewProvider(
	credential apitoken.Credential, cache tokencache.Cache, state clusterstate.Store, now func() time.Time,
) *Provider {
	api := doapi.NewClient(credential, now, cache.Logf)
	return &Provider{API: api, Cache: cache, State: state, Now: now, Logf: cache.Logf}
}

// GetToken runs the pipeline, and runs it once more if the cluster rejects the token.
func (p *Provider) GetToken(ctx context.Context, request Request) (Result, error) {
	result, err := p.runPipeline(ctx, request)
	if !p.recordDelivery(request, result) || !p.isRejected(ctx, request, result.Record) {
		return result, err
	}
	request.rejectedToken = result.Record.Token
	result, err = p.runPipeline(ctx, request)
	p.recordDelivery(request, result)
	return result, err
}

func (p *Provider) runPipeline(ctx context.Context, request Request) (Result, error) {
	policy := NewPolicy(request)
	decision := Decide(request, p.loadSnapshot(request), policy, p.Now())
	cached := Result{Record: decision.Record, Resolution: decision.Resolution}
	if decision.Reason == "" {
		p.Logf("serving the cached token for cluster %s to %s", decision.Record.ClusterID, request.Client.Kind)
		return cached, nil
	}
	if request.IsBackground && p.API.Credential.NeedsCommand() {
		// The token command might prompt, so only the probe runs.
		return cached, nil
	}
	p.Logf("calling the API for %s: %s", request.Client.Kind, decision.Reason)
	result, err := p.refreshToken(ctx, request, policy, decision)
	if clierror.HasKind(err, clierror.AccessDenied) {
		// A later outage must not serve the token of an API token that has lost its access.
		p.updateIfCurrent(request.Flags, decision.Record, func(stored *tokencache.Record) {
			*stored = tokencache.Record{}
		})
	}
	return result, err
}

// getListKey and getRecordKey cover the API token, as rights in a cluster follow the user.
func (p *Provider) getListKey() tokencache.Key {
	return tokencache.NewKey(p.API.Credential.APIURL, p.API.Credential.CacheIdentity())
}

func (p *Provider) getRecordKey(selector resolve.Selector, flags Flags) tokencache.Key {
	parts := []string{p.API.Credential.APIURL, p.API.Credential.CacheIdentity(), selector.Name, selector.Region}
	if flags.TTL != DefaultTTL {
		parts = append(parts, flags.TTL.String())
	}
	if flags.SSO {
		parts = append(parts, "sso")
	}
	return tokencache.NewKey(parts...)
}

func (p *Provider) getClusterKey(clusterID string, flags Flags) tokencache.Key {
	return p.getRecordKey(resolve.Selector{Name: clusterID}, flags)
}

// PrepareCredential runs the token command or renews an OAuth token, if the API token needs that before a request.
func (p *Provider) PrepareCredential(ctx context.Context) error {
	credential, err := p.API.Credential.Prepare(ctx)
	if err == nil {
		p.API.Credential = credential
	}
	return err
}
