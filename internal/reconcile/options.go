package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
)

// EntryOptions are the settings of the entries that a command writes. What is omitted stays as an entry has it.
type EntryOptions struct {
	Source apitoken.Source
	// FlagArgs are flags of token, as entry.FormatFlag writes them.
	FlagArgs []string
	// Portable entries hold nothing of this machine or this API token.
	Portable *bool
}

func (o EntryOptions) isPortable(e entry.Entry) bool {
	if o.Portable != nil {
		return *o.Portable
	}
	return e.IsPortable()
}

// validate checks the options for an entry that is currently e.
func (o EntryOptions) validate(e entry.Entry) error {
	if o.Source.File != "" && o.isPortable(e) {
		return clierror.New(clierror.InvalidInput, "a portable entry holds no path, so it cannot name a --token-file").
			WithHint("omit the flag, or name the source with --token-env, --token-command or --context")
	}
	return o.Source.ValidatePersistent()
}

// buildEntry returns old as a managed entry for one of the session's clusters, with the options applied.
func (r *Reconciler) buildEntry(
	ctx context.Context, options EntryOptions, old StoredEntry, session Session, cluster doapi.Cluster,
) (entry.Entry, error) {
	e := old.Entry
	if err := cmp.Or(options.validate(e), session.Credential.ValidatePersistent()); err != nil {
		return e, err
	}
	if slices.Contains(options.FlagArgs, "--sso") && !cluster.HasSSO() {
		return e, clierror.New(clierror.InvalidInput, "cluster %s has no single sign-on", cluster).
			WithHint("omit --sso")
	}
	isPortable, wasPortable := options.isPortable(e), e.IsPortable()
	source := options.chooseSource(e, session)

	// A variable left from another source must not override the one that the entry now names.
	e.Env = slices.DeleteFunc(slices.Clone(e.Env), func(variable kubeconfig.Variable) bool {
		return isLocalVariable(variable.Name) && (isPortable || source != e.Source)
	})
	// The plugin mostly waits, so starting Go's runtime on more than one core only costs time.
	e = e.WithVariable(kubeconfig.Variable{Name: "GOMAXPROCS", Value: "1"})
	for _, variable := range session.Credential.Env {
		if !isPortable || !isLocalVariable(variable.Name) {
			e = e.WithVariable(kubeconfig.Variable(variable))
		}
	}

	switch {
	case isPortable && !wasPortable:
		e.Command, e.WrapperArgs = entry.Program, nil
	case isPortable:
	case wasPortable && e.Command == entry.Program, e.Kind == entry.KindDoctl, e.Command == "", old.needsOwnCommand():
		e = withOwnCommand(e)
	}
	e.Source = source
	return r.withSavedCluster(ctx, e.WithFlags(options.FlagArgs...), session, cluster, isPortable)
}

// chooseSource returns the entry's new source. Its own stays if that works, or if a wrapper may provide it.
func (o EntryOptions) chooseSource(e entry.Entry, session Session) apitoken.Source {
	// A portable entry finds the default sources by itself, wherever each user keeps the API token.
	isLocal := e.Source.File != "" || e.Source.Context == apitoken.DefaultContext ||
		slices.Contains(apitoken.DefaultVariables, e.Source.Variables)
	switch {
	case o.isPortable(e) && (!o.Source.IsZero() || isLocal && !e.IsPortable()):
		return o.Source
	case o.isPortable(e):
		return e.Source
	case o.Source.IsZero() && (len(e.WrapperArgs) > 0 || !e.Source.IsZero() && e.Source == session.requestedSource):
		return e.Source
	}
	return session.Credential.Source
}

// isLocalVariable is true of the variables that would put a path or an API token into a portable entry.
func isLocalVariable(name string) bool {
	return strings.HasPrefix(name, "DIGITALOCEAN_") && name != apitoken.APIURLVariable
}

// withSavedCluster returns e as a managed entry that records one of the session's clusters.
func (r *Reconciler) withSavedCluster(
	ctx context.Context, e entry.Entry, session Session, cluster doapi.Cluster, isPortable bool,
) (entry.Entry, error) {
	fingerprint := session.Credential.Fingerprint()
	if e.Saved.TeamID == "" || e.Saved.TokenFingerprint != fingerprint {
		team, err := r.getTeam(ctx, session)
		if err != nil {
			return e, err
		}
		e.Saved.TeamID = cmp.Or(team.ID, e.Saved.TeamID)
	}
	if e.Saved.ID != cluster.ID || e.Saved.LastSeen == "" {
		// Unlike the time of day, this is the same for teammates who share the file.
		e.Saved.LastSeen = doapi.FindNewestCreationTime(session.List.Clusters).UTC().Format(time.RFC3339Nano)
	}
	if e.Flags.ServerURL != "" && e.Saved.ID != cluster.ID {
		e = e.WithFlags("--server=" + cluster.Endpoint)
	}
	e.Kind = entry.KindManaged
	e.Saved.ID, e.Saved.Server, e.Saved.RegionAndName = cluster.ID, cluster.Endpoint, cluster.Region+"/"+cluster.Name
	e.Saved.TokenFingerprint = fingerprint
	if isPortable {
		e.Saved.TokenFingerprint, e.Saved.KubeconfigPath = "", ""
	}
	return e, nil
}

// addEntryWarnings warns of what a new entry cannot do.
func (p *Plan) addEntryWarnings(e entry.Entry) {
	if e.Source.Variables != "" && !e.IsPortable() {
		p.addWarning("the entry needs $" + e.Source.Variables +
			"; for desktop apps, save it with --token-file or --context")
	}
	if e.Selector.IsID() {
		p.addWarning("the entry names an ID, so it will not follow a replacement")
	}
	if e.IsPortable() && e.Saved.TeamID == "" {
		p.addWarning("the API token lacks the scope account:read, " +
			"so the entry cannot tell teams apart and will not follow a replacement by itself")
	}
}
