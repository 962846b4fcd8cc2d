package reconcile

import (
	"cmp"
	"slices"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/doapi"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// Action is the kind of an Update.
type Action int

const (
	// ActionRewrite changes an existing user, and perhaps its servers.
	ActionRewrite Action = iota + 1
	// ActionSave adds or overwrites a context with its cluster and user.
	ActionSave
	// ActionRemove removes contexts, and the clusters and the user that only they use.
	ActionRemove
)

// Update is one planned change of a kubeconfig.
type Update struct {
	Action Action
	// Target is the entry as it is. It is zero if ActionSave has none to build on.
	Target StoredEntry
	// Entry is what it becomes, for Cluster.
	Entry   entry.Entry
	Cluster doapi.Cluster
	// Summary is the line that reports the change.
	Summary string

	session Session
	// setsServer also writes Cluster's endpoint and ca.
	setsServer bool
	ca         string
	// move is Replaced or Switched if the resolution table moves the entry, and otherwise zero.
	move resolve.Outcome
	// contextName is the context that is saved, or that gets the server even if the user had changed it.
	contextName string
	// contextFields and setsCurrentContext are for ActionSave, and removedContexts for ActionRemove.
	contextFields      kubeconfig.Context
	setsCurrentContext bool
	removedContexts    []contextItem
	needsBackup        bool
}

func applyUpdates(config *kubeconfig.Config, updates []Update) {
	for _, update := range updates {
		if update.needsBackup {
			config.RequireBackup()
		}
		switch update.Action {
		case ActionRewrite:
			update.rewriteEntry(config)
		case ActionSave:
			update.saveContext(config)
		case ActionRemove:
			update.removeEntry(config)
		}
	}
}

func (u Update) rewriteEntry(config *kubeconfig.Config) {
	isChanged := false
	if u.setsServer {
		clusters := u.Target.listOwnedClusters()
		if context := config.Contexts.Get(u.contextName); context != nil {
			name := cmp.Or(context.Fields.Cluster, config.Clusters.FindFreeName(context.Name))
			cluster := config.Clusters.Ensure(name)
			config.SetContext(context, kubeconfig.Context{Cluster: cluster.Name, User: u.Target.user.Name})
			if !slices.Contains(clusters, cluster) {
				clusters = append(clusters, cluster)
			}
		}
		for _, cluster := range clusters {
			isChanged = u.setServer(config, cluster) || isChanged
		}
	}
	if u.setUser(config) || isChanged {
		config.RecordChange(u.Target.user.File(), "%s", u.Summary)
	}
}

func (u Update) saveContext(config *kubeconfig.Config) {
	cluster := config.Clusters.Ensure(u.contextFields.Cluster)
	context := config.Contexts.Ensure(u.contextName)
	user := config.Users.Ensure(u.contextFields.User)
	isContextChanged := config.SetContext(context, u.contextFields)
	u.Target.user = user
	u.Target.contexts = filterContexts(config, func(it contextItem) bool { return it.Fields.User == user.Name })

	isEntryChanged := u.setServer(config, cluster)
	if u.move != 0 {
		for _, other := range u.Target.listOwnedClusters() {
			isEntryChanged = u.setServer(config, other) || isEntryChanged
		}
	}
	isEntryChanged = u.setUser(config) || isEntryChanged
	if isEntryChanged || isContextChanged {
		config.RecordChange(context.File(), "%s", u.Summary)
	}
	others := slices.DeleteFunc(u.Target.contexts, func(it contextItem) bool { return it == context })
	if isEntryChanged && len(others) > 0 {
		config.RecordChange(user.File(), "the change to user %s also applies to %s", user.Name, formatContexts(others))
	} else if isEntryChanged && user.File() != context.File() {
		config.RecordChange(user.File(), "saved user %s", user.Name)
	}
	if u.setsCurrentContext {
		config.SetCurrentContext(u.contextName)
	}
}

func (u Update) removeEntry(config *kubeconfig.Config) {
	for _, context := range u.removedContexts {
		config.RemoveContext(context)
	}
	isUnused := func(uses func(contextItem) bool) bool { return !slices.ContainsFunc(config.Contexts.All(), uses) }
	for _, cluster := range u.Target.listOwnedClusters() {
		usesCluster := func(it contextItem) bool { return it.Fields.Cluster == cluster.Name }
		if config.Clusters.Get(cluster.Name) == cluster && isUnused(usesCluster) {
			config.Clusters.Remove(cluster)
		}
	}
	if user := u.Target.user; isUnused(func(it contextItem) bool { return it.Fields.User == user.Name }) {
		config.Users.Remove(user)
	}
}

func (s StoredEntry) listOwnedClusters() []clusterItem {
	return slices.DeleteFunc(slices.Clone(s.clusters), func(it clusterItem) bool { return !s.ownsCluster(it) })
}

// setUser writes the new exec plugin, and reports whether that changed the user.
func (u Update) setUser(config *kubeconfig.Config) bool {
	e, user := u.Entry, u.Target.user
	// A path with the form of a token would make doks-auth reject its own arguments.
	isForOtherSystem := StoredEntry{Entry: e}.isForOtherSystem()
	if !e.IsPortable() && !isForOtherSystem && !apitoken.LooksLikeToken(user.File()) {
		e.Saved.KubeconfigPath = user.File()
	}
	if u.Target.Entry.Kind != entry.KindManaged || u.Target.GetStaticCredential() != "" {
		config.RequireBackup()
	}
	exec := e.FormatExec()
	if old, ok := entry.Parse(user.Fields.Exec); ok && slices.Equal(old.FormatExec().Args, exec.Args) {
		exec.Args = user.Fields.Exec.Args // in the user's own order and spelling
	}
	return config.SetExec(user, exec)
}

// setServer leaves a tunnel to the right cluster as it is. It moves another user's context only to a replacement.
func (u Update) setServer(config *kubeconfig.Config, cluster clusterItem) bool {
	endpoint, server, user := u.Cluster.Endpoint, getServer(cluster), u.Target.user
	if server.Matches(endpoint, u.ca) && (!hasEndpoint(cluster, endpoint) || string(server.CA) == u.ca) {
		return false
	}
	isOwnMove := u.move != 0 && u.Target.ownsCluster(cluster)
	others := filterContexts(config, func(it contextItem) bool {
		return it.Fields.Cluster == cluster.Name && it.Fields.User != user.Name
	})
	switch {
	case len(others) > 0 && (!isOwnMove || u.move != resolve.Replaced) && !hasEndpoint(cluster, endpoint):
		sharedName := cluster.Name
		cluster = config.Clusters.Copy(cluster)
		for _, context := range u.Target.contexts {
			if context.Fields.Cluster == sharedName {
				config.SetContext(context, kubeconfig.Context{Cluster: cluster.Name, User: user.Name})
			}
		}
		config.RecordChange(cluster.File(), "added cluster %s, to leave %s unchanged",
			cluster.Name, formatContexts(others))
	case len(others) > 0:
		config.RecordChange(cluster.File(), "the new server and CA of cluster %s also apply to %s",
			cluster.Name, formatContexts(others))
	case cluster.File() != user.File():
		config.RecordChange(cluster.File(), "gave cluster %s its new server and CA", cluster.Name)
	}
	if cluster.Fields.Server != "" && !isOwnMove {
		config.RequireBackup()
	}
	return config.SetServer(cluster, endpoint, []byte(u.ca))
}
