package token

import (
	"cmp"
	"context"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/sso"
	"doks-auth/internal/tokencache"
)

const (
	// noIssuer is required of a cluster that has single sign-on turned off. No cached token has it.
	noIssuer = "none"
	// kubectl reruns a failing plugin five times, and other callers may be queued. So that none of them opens a
	// window, a failed login is repeated to each caller that follows within loginRetryGap, for up to loginFailureTTL.
	loginRetryGap   = 3 * time.Second
	loginFailureTTL = 30 * time.Second
)

// getRequiredIssuer returns the Issuer of the ID token that the request needs, or "" for a token from the API.
func getRequiredIssuer(cluster doapi.Cluster, flags Flags) string {
	switch {
	case !flags.SSO && !cluster.SSO.Required:
		return ""
	case !cluster.HasSSO():
		// The cluster may still name the issuer that it used to trust.
		return noIssuer
	}
	return cluster.SSO.IssuerURL + " " + cluster.SSO.ClientID
}

// logIn gives the record an ID token, and stores it.
func (p *Provider) logIn(
	ctx context.Context, request Request, policy Policy, cluster doapi.Cluster, record tokencache.Record,
) (tokencache.Record, error) {
	if record.Issuer == noIssuer {
		return record, clierror.New(clierror.AccessDenied, "cluster %q has no single sign-on to log in with",
			cluster.Name).
			WithHint("turn it on for the cluster, with an issuer and a client ID, or omit --sso")
	}
	if record.CA == "" {
		err := p.PrepareCredential(ctx)
		if err == nil {
			record.CA, err = p.API.GetSSOClusterCA(ctx, cluster.ID)
		}
		if err != nil {
			return record, err
		}
	}
	if !isServerAllowed(request, record) {
		return record, p.newServerError(request, cluster)
	}
	if request.Interaction.ExtendTimeout && !isUnexpired(record, p.Now()) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*sso.LoginTimeout+DefaultTimeout)
		defer cancel()
	}
	isSessionFresh := func(session sso.Session) bool {
		return !request.Flags.Refresh &&
			isFresh(withSession(record, session), request.Flags.TTL, policy.RenewalLead, p.Now())
	}
	session, err := p.getSession(ctx, request, cluster, isSessionFresh)
	if err != nil {
		return record, err
	}
	record = withSession(record, session)
	record.CheckedAt, record.OutageAt = p.Now(), time.Time{}
	p.Cache.PutRecord(p.getClusterKey(cluster.ID, request.Flags), record)
	return record, nil
}

// getSession returns the cached session, a refreshed one, or one from a new login.
func (p *Provider) getSession(
	ctx context.Context, request Request, cluster doapi.Cluster, isSessionFresh func(sso.Session) bool,
) (sso.Session, error) {
	errNotInteractive := request.Interaction.requireInteractive()
	timeout := lockTimeout // enough for another caller's refresh
	if errNotInteractive == nil {
		timeout += sso.LoginTimeout
	}
	// One lock serves all issuers, as they share the port.
	unlock, isBusy := p.Cache.Lock(ctx, tokencache.NewKey("sign-on"), timeout, nil)
	defer unlock()
	issuer := getRequiredIssuer(cluster, request.Flags)
	session := p.Cache.GetSession(issuer)
	if tokencache.IsInFuture(session.GrantedAt, p.Now()) {
		session.IDToken = "" // its age is unknown
	}
	var err error
	switch {
	case isSessionFresh(session):
		return session, nil
	case isBusy:
		return session, cmp.Or[error](errNotInteractive,
			clierror.New(clierror.Unavailable, "another command is still waiting for a login in the browser").
				WithHint("finish that login, or stop that command"))
	case session.Failure != nil && tokencache.IsWithin(loginRetryGap, session.RepeatedAt, p.Now()) &&
		tokencache.IsWithin(loginFailureTTL, session.FailedAt, p.Now()):
		session.RepeatedAt = p.Now()
		err = clierror.From(session.Failure).
			WithHint("that was a moment ago; no new window opens until %s pass with no attempt", loginRetryGap)
	default:
		session, err = p.renewSession(ctx, request, cluster, session, isSessionFresh)
	}
	p.Cache.PutSession(issuer, session)
	return session, err
}

// renewSession opens the browser only once the session's ID token is of no more use.
func (p *Provider) renewSession(
	ctx context.Context, request Request, cluster doapi.Cluster, session sso.Session,
	isSessionFresh func(sso.Session) bool,
) (sso.Session, error) {
	client := sso.Client{
		IssuerURL: cluster.SSO.IssuerURL, ClientID: cluster.SSO.ClientID, Port: request.Flags.SSOPort,
		Getenv: request.Interaction.Getenv, Now: p.Now, Notify: request.Interaction.Notify,
	}
	if session.RefreshToken != "" {
		tokens, err := client.Refresh(ctx, session.RefreshToken)
		switch {
		case err == nil:
			return sso.NewSession(tokens, p.Now()), nil
		case clierror.HasKind(err, clierror.Unavailable):
			return session, err
		}
		p.Logf("dropping the refresh token: %v", err)
		session.RefreshToken = ""
		if isSessionFresh(session) {
			return session, nil
		}
	}
	if err := request.Interaction.requireInteractive(); err != nil {
		return session, err
	}
	tokens, err := client.Login(ctx)
	if err == nil {
		return sso.NewSession(tokens, p.Now()), nil
	}
	if clierror.HasKind(err, clierror.AccessDenied) || clierror.HasKind(err, clierror.Unavailable) {
		session.Failure, session.FailedAt, session.RepeatedAt = clierror.From(err), p.Now(), p.Now()
	}
	return session, err
}

// requireInteractive returns an error if no browser login is possible.
func (i Interaction) requireInteractive() error {
	if i.Getenv == nil {
		return clierror.New(clierror.AccessDenied, "single sign-on needs a browser, and this process never opens one").
			WithHint("log in by running kubectl, or any other client of the cluster")
	}
	return sso.RequireInteractive(i.Getenv, i.IsTerminal)
}

func withSession(record tokencache.Record, session sso.Session) tokencache.Record {
	record.Token, record.IsRefreshable = session.IDToken, session.RefreshToken != ""
	record.APIExpiry, record.Expiry = time.Time{}, session.Expiry
	record.GrantedSeconds = int64(session.Expiry.Sub(session.GrantedAt).Seconds())
	return record
}
