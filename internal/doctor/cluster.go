package doctor

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/reconcile"
	"doks-auth/internal/resolve"
	"doks-auth/internal/sso"
	"doks-auth/internal/token"
)

const probeTimeout = 10 * time.Second

func (r *Runner) checkAPIToken(ctx context.Context) CheckResult {
	credential, err := r.Reconciler.LoadCredential(ctx, r.Source, r.env)
	if err != nil {
		return newFailure(err)
	}
	if shadowed := credential.FindShadowedSources(ctx, r.Reconciler.OverlayEnv(r.env)); len(shadowed) > 0 {
		return newResult(StatusNote, "from %s, which shadows a different token in %s",
			credential.Origin, strings.Join(shadowed, " and "))
	}
	return newResult(StatusOK, "from %s", credential.Origin)
}

func (r *Runner) checkAPI(ctx context.Context) CheckResult {
	session, err := r.Reconciler.OpenSession(ctx, r.Source, r.env)
	if err != nil {
		return newFailure(err)
	}
	r.session = session
	return newResult(StatusOK, "%s lets the token read clusters, and has %d",
		session.Credential.APIURL, len(session.List.Clusters))
}

func (r *Runner) checkName(ctx context.Context) CheckResult {
	if r.Selector.Name == "" {
		return newResult(StatusSkipped, "the current context does not use doks-auth; name a cluster or another context")
	}
	if r.Context != "" && r.entries[0].Entry.Kind == entry.KindManaged {
		return r.checkSavedName(ctx, r.entries[0])
	}
	clusters := r.session.List.Clusters
	cluster, err := r.Selector.SelectOne(clusters, r.session.Credential)
	if err == nil {
		r.cluster = cluster
		return newResult(StatusOK, "%s is cluster %s", r.Selector.Name, cluster)
	}
	for _, stored := range r.entries {
		// An entry chooses among several matches by the ID that it was saved with.
		if saved, found := doapi.FindByID(r.Selector.Filter(clusters), stored.Entry.Saved.ID); found {
			r.cluster = saved
			return newResult(StatusNote, "%v; the kubeconfig entry uses %s, and other callers need --region",
				err, saved)
		}
	}
	return newFailure(err)
}

// checkSavedName continues with the cluster that the entry uses or will move to, and never with another match.
func (r *Runner) checkSavedName(ctx context.Context, stored reconcile.StoredEntry) CheckResult {
	resolution, err := r.Reconciler.ResolveEntry(ctx, r.session, stored)
	if err == nil && !resolution.IsMove() {
		err = stored.NewResolutionError(resolution, r.session.Credential.Origin)
	}
	r.cluster = resolution.Cluster
	switch {
	case err != nil:
		return newFailure(err)
	case resolution.Outcome == resolve.Renamed:
		return newResult(StatusNote, "%s", stored.FormatRenameNotice(r.cluster.Name))
	}
	return newResult(StatusOK, "%s is cluster %s", r.Selector.Name, r.cluster)
}

func (r *Runner) usesSSO() bool {
	return r.cluster.SSO.Required || r.Context != "" && r.entries[0].Entry.Flags.SSO
}

func (r *Runner) checkCluster(context.Context) CheckResult {
	if err := r.cluster.ValidateReady(); err != nil {
		return newFailure(err)
	}
	status, firewall, signOn := StatusOK, "no firewall", "needs no single sign-on"
	if r.cluster.Firewall.Enabled {
		firewall = "behind a control-plane firewall"
	}
	if r.cluster.Firewall.Enabled || r.cluster.Status.State != "running" {
		status = StatusNote
	}
	if r.cluster.SSO.Required {
		signOn = "requires single sign-on"
	}
	return newResult(status, "%s, version %s, %s, %s", r.cluster.Status.State, r.cluster.Version, signOn, firewall)
}

func (r *Runner) checkNewToken(ctx context.Context) CheckResult {
	if r.usesSSO() {
		return r.checkSSO(ctx)
	}
	issued, err := r.session.Provider.API.IssueToken(ctx, r.cluster.ID, token.MinTTL)
	if err != nil {
		return newFailure(err)
	}
	r.credentials = apiserver.Credentials{Token: issued.Token, CA: issued.CA}
	return newResult(StatusOK, "got a token that lives %s", issued.Lifetime.Round(time.Minute))
}

// checkSSO goes as far as it can without a browser.
func (r *Runner) checkSSO(ctx context.Context) CheckResult {
	if r.cluster.SSO.IssuerURL == "" || !r.cluster.HasSSO() {
		return newFailure(clierror.New(clierror.AccessDenied, "cluster %s has no issuer for single sign-on", r.cluster).
			WithHint("set one up for the cluster, or remove --sso from the entry"))
	}
	ca, err := r.session.Provider.API.GetSSOClusterCA(ctx, r.cluster.ID)
	if err != nil {
		return newFailure(err)
	}
	r.credentials.CA = ca
	if err := sso.RequireInteractive(r.Getenv, r.IsTerminal); err != nil {
		return newResult(StatusNote, "none is needed, but %v", err)
	}
	return newResult(StatusOK, "none is needed, as the user logs in at %s", r.cluster.SSO.IssuerURL)
}

func (r *Runner) probe(ctx context.Context, credentials apiserver.Credentials) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	status, err := apiserver.Probe(ctx, r.route, credentials)
	if err == nil {
		return status, nil
	}
	hint := "check the network, HTTPS_PROXY and the entry's proxy-url; an upgrade can stop the server for minutes"
	if r.cluster.Firewall.Enabled {
		hint = "add this machine's address to the cluster's control-plane firewall"
	}
	return 0, clierror.New(clierror.Other, "cannot reach %s: %v", r.route, err).WithHint("%s", hint)
}

func (r *Runner) checkServer(ctx context.Context) CheckResult {
	r.route = apiserver.Server{URL: r.cluster.Endpoint}
	for _, stored := range r.entries {
		for _, server := range stored.ListServers() {
			if server.Matches(r.cluster.Endpoint, r.credentials.CA) {
				r.route = server
			}
		}
	}
	status, err := r.probe(ctx, r.credentials)
	isDenied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case err != nil:
		return newFailure(err)
	case status != http.StatusOK && !isDenied:
		return newFailure(clierror.New(clierror.Other, "%s responds with %d", r.route, status).
			WithHint("it may be upgrading; try again in a few minutes"))
	case r.usesSSO():
		return newResult(StatusOK, "%s responds", r.route)
	case isDenied:
		return newFailure(clierror.New(clierror.AccessDenied, "%s responds to a new token with %d", r.route, status).
			WithHint("check your role in the team"))
	}
	return newResult(StatusOK, "%s accepts the token", r.route)
}

// checkCachedTokens probes the tokens that clients would be served, as those can be revoked while new ones work.
func (r *Runner) checkCachedTokens(ctx context.Context) CheckResult {
	entries := []entry.Entry{{Source: r.Source, Env: r.env, Flags: token.Flags{TTL: token.DefaultTTL}}}
	for _, stored := range r.entries {
		entries = append(entries, stored.Entry)
	}
	var acceptedTokens []string
	for _, e := range entries {
		session, err := r.Reconciler.OpenSession(ctx, e.Source, e.Env)
		if err != nil {
			continue // checkKubeconfig reports it
		}
		record, found := session.Provider.GetCachedRecord(r.cluster.ID, e.Flags, session.List)
		if !found || slices.Contains(acceptedTokens, record.Token) {
			continue
		}
		status, err := r.probe(ctx, token.GetCredentials(record))
		if status == http.StatusUnauthorized {
			session.Provider.RequestProbe(r.cluster.ID, e.Flags)
			command := clierror.FormatCommand("cache", "clear", r.cluster.ID)
			err = clierror.New(clierror.AccessDenied, "%s rejects it, so it was revoked", r.route).
				WithHint("the next command replaces it; to remove it now, run: %s", command)
		}
		if err != nil {
			return newFailure(err)
		}
		acceptedTokens = append(acceptedTokens, record.Token)
	}
	if len(acceptedTokens) == 0 {
		return newResult(StatusOK, "there is none yet")
	}
	return newResult(StatusOK, "%s accepts it", r.route)
}
