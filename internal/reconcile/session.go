package reconcile

import (
	"context"
	"fmt"
	"slices"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
	"doks-auth/internal/tokencache"
)

// Session is an API token with the clusters that it sees.
type Session struct {
	Credential apitoken.Credential
	Provider   *token.Provider
	List       tokencache.ClusterList

	key string
	// requestedSource is the source as it was given, which Credential has made definite.
	requestedSource apitoken.Source
	// doctlContext is set if the API token is the one that doctl's config has for that auth context.
	doctlContext string
}

// OverlayEnv returns the environment in which a client runs a plugin that has the given variables.
func (r *Reconciler) OverlayEnv(env []kubeconfig.Variable) func(string) string {
	return func(name string) string {
		for _, variable := range slices.Backward(env) {
			if variable.Name == name {
				return variable.Value
			}
		}
		return r.Getenv(name)
	}
}

// LoadCredential reads each source once, as a pipe can be read only once and a command may prompt.
func (r *Reconciler) LoadCredential(
	ctx context.Context, source apitoken.Source, env []kubeconfig.Variable,
) (apitoken.Credential, error) {
	credential, err := r.lookUp(&r.credentials, fmt.Sprintf("%q %q", source, env), func() (apitoken.Credential, error) {
		credential, err := apitoken.ResolveSource(ctx, source, r.OverlayEnv(env))
		if err != nil || credential.NeedsCommand() {
			return credential, err
		}
		return credential.Prepare(ctx)
	})
	if err != nil || !credential.NeedsCommand() {
		return credential, err
	}
	// Entries that differ only in their environment share one run of the command.
	prepared, err := r.lookUp(&r.credentials, credential.CacheIdentity(), func() (apitoken.Credential, error) {
		return credential.Prepare(ctx)
	})
	credential.Token = prepared.Token
	return credential, err
}

// OpenSession lists the clusters of the API token that a source names.
func (r *Reconciler) OpenSession(
	ctx context.Context, source apitoken.Source, env []kubeconfig.Variable,
) (Session, error) {
	credential, err := r.LoadCredential(ctx, source, env)
	if err != nil {
		return Session{}, err
	}
	key := credential.Fingerprint() + credential.CacheIdentity()
	if r.sessions[key] == nil && !r.isOffline {
		provider := r.NewProvider(credential)
		if r.prefetchTeams {
			r.startLookup(&r.teams, key, func() (doapi.Team, error) { return provider.API.GetTeam(ctx) })
		}
		r.startLookup(&r.sessions, key, func() (Session, error) {
			list, err := provider.RefreshClusterList(ctx)
			return Session{Provider: provider, List: list, key: key}, err
		})
	}
	session, err := r.lookUp(&r.sessions, key, nil)
	session.Credential, session.requestedSource = credential, source
	if credential.Source.Context != apitoken.DefaultContext || r.OverlayEnv(env)("DIGITALOCEAN_ACCESS_TOKEN") == "" {
		session.doctlContext = credential.Source.Context
	}
	return session, err
}

// OpenAndResolve resolves the entry with its own API token, or with that of source if that is not zero.
func (r *Reconciler) OpenAndResolve(
	ctx context.Context, stored StoredEntry, source apitoken.Source,
) (Session, resolve.Result, error) {
	if source.IsZero() {
		source = stored.Entry.Source
	}
	session, err := r.OpenSession(ctx, source, stored.Entry.Env)
	if err != nil {
		return session, resolve.Result{}, err
	}
	resolution, err := r.ResolveEntry(ctx, session, stored)
	return session, resolution, err
}

// ResolveEntry applies the resolution table to the entry and the session's clusters.
func (r *Reconciler) ResolveEntry(ctx context.Context, session Session, stored StoredEntry) (resolve.Result, error) {
	e := stored.withClusterOfServer(session.List.Clusters).Entry
	query := resolve.Query{Selector: e.Selector, Saved: e.Saved.GetCluster(), FollowName: e.Flags.FollowName}
	_, isVisible := doapi.FindByID(session.List.Clusters, e.Saved.ID)
	switch {
	case e.Saved.ID == "":
		// The entry's server is no cluster of this team, so a match by name is only a candidate.
		query.Saved.ID = "unknown"
	case e.Kind == entry.KindDoctl && isVisible:
		query.Selector = resolve.Selector{Name: e.Saved.ID}
	case e.Kind == entry.KindDoctl && session.doctlContext != "" && session.doctlContext == e.Source.Context:
		query.Saved.TokenFingerprint = session.List.TokenFingerprint
	}
	observation, err := session.Provider.ObserveSavedCluster(query.Saved, session.List, func() (doapi.Team, error) {
		return r.getTeam(ctx, session)
	})
	if err != nil {
		return resolve.Result{}, err
	}
	resolution := resolve.ResolveCluster(query, observation)
	return resolution, query.Selector.NewError(resolution, session.List.Clusters, session.Credential)
}
