package doapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/digitalocean/godo"

	"doks-auth/internal/clierror"
)

// IssuedToken is a new token for one cluster.
type IssuedToken struct {
	Token string
	CA    string // PEM
	// ExpiresAt is on the API's clock. Lifetime holds on any clock.
	ExpiresAt time.Time
	Lifetime  time.Duration
}

// IssueToken creates a token, which stays in the account's token list until it expires.
func (c *Client) IssueToken(ctx context.Context, clusterID string, ttl time.Duration) (IssuedToken, error) {
	path := fmt.Sprintf("%s/%s/credentials?expiry_seconds=%d",
		clustersPath, url.PathEscape(clusterID), int(ttl.Seconds()))
	response, clockSkew, err := c.get[godo.KubernetesClusterCredentials](ctx, path)
	switch getStatusCode(err) {
	case http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity:
		return IssuedToken{}, clierror.New(clierror.NotReady, "cluster %s issues no credentials now (%s)",
			clusterID, c.summarizeResponse(err)).WithHint("it may be starting or being deleted; try again in a minute")
	}
	if err != nil {
		return IssuedToken{}, c.describeError(err, accessScope)
	}
	if response.Token == "" || len(response.CertificateAuthorityData) == 0 {
		return IssuedToken{}, clierror.New(clierror.Other, "DigitalOcean sent no token or no CA for cluster %s",
			clusterID).
			WithHint("a cluster so old that it has only client certificates must be upgraded first")
	}
	issued := IssuedToken{Token: response.Token, CA: string(response.CertificateAuthorityData), Lifetime: ttl}
	if clockSkew != nil && !response.ExpiresAt.IsZero() {
		apiNow := c.now().Add(*clockSkew)
		issued.Lifetime = min(ttl, response.ExpiresAt.Sub(apiNow))
		issued.ExpiresAt = apiNow.Add(issued.Lifetime)
	}
	if issued.Lifetime <= 0 {
		return IssuedToken{}, c.newUnavailableError("DigitalOcean sent an expired token for cluster %s", clusterID)
	}
	return issued, nil
}

// IssueTokenWhenReady retries IssueToken until ctx's deadline, as a cluster that has just started may refuse at first.
func (c *Client) IssueTokenWhenReady(ctx context.Context, cluster Cluster, ttl time.Duration) (IssuedToken, error) {
	for {
		issued, err := c.IssueToken(ctx, cluster.ID, ttl)
		switch {
		case !clierror.HasKind(err, clierror.NotReady):
			return issued, err
		case cluster.HasFailed():
			return IssuedToken{}, cluster.newFailedStateError()
		case !WaitBeforeRetry(ctx, PollInterval):
			return IssuedToken{}, err
		}
		c.logf("%v; retrying", err)
	}
}
