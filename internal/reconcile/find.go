package reconcile

import (
	"slices"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
)

// ListEntries returns the entries of the given kinds, or of every kind.
func ListEntries(config *kubeconfig.Config, kinds ...entry.Kind) []StoredEntry {
	contextsByUser := map[string][]contextItem{}
	for _, context := range config.Contexts.All() {
		contextsByUser[context.Fields.User] = append(contextsByUser[context.Fields.User], context)
	}
	var entries []StoredEntry
	for _, user := range config.Users.All() {
		stored, ok := readEntry(config, user, contextsByUser[user.Name])
		if ok && (len(kinds) == 0 || slices.Contains(kinds, stored.Entry.Kind)) {
			entries = append(entries, stored)
		}
	}
	return entries
}

// ListContextNames returns the names of the contexts that use an entry.
func ListContextNames(config *kubeconfig.Config) []string {
	var names []string
	for _, stored := range ListEntries(config) {
		names = append(names, getNames(stored.contexts)...)
	}
	return names
}

// FindEntryOfContext returns the entry that a context uses, with that context first.
func FindEntryOfContext(config *kubeconfig.Config, name string) (StoredEntry, bool) {
	context := config.Contexts.Get(name)
	if context == nil || config.Users.Get(context.Fields.User) == nil {
		return StoredEntry{}, false
	}
	// Its cluster then comes first too, which identifies an entry that records no cluster.
	others := filterContexts(config, func(other contextItem) bool {
		return other != context && other.Fields.User == context.Fields.User
	})
	return readEntry(config, config.Users.Get(context.Fields.User), slices.Insert(others, 0, context))
}

func findEntryOfUser(config *kubeconfig.Config, name string) (StoredEntry, bool) {
	user := config.Users.Get(name)
	if user == nil {
		return StoredEntry{}, false
	}
	return readEntry(config, user, filterContexts(config, func(it contextItem) bool { return it.Fields.User == name }))
}

// findEntryByName returns the entry of a CONTEXT argument, which may also name a user that has no context.
func findEntryByName(config *kubeconfig.Config, name string) (StoredEntry, error) {
	if stored, ok := FindEntryOfContext(config, name); ok {
		return stored, nil
	}
	if config.Contexts.Get(name) != nil {
		return StoredEntry{}, clierror.New(clierror.InvalidInput, "context %q uses neither doks-auth nor doctl", name).
			WithHint("change or remove it with kubectl config")
	}
	if stored, ok := findEntryOfUser(config, name); ok && len(stored.contexts) == 0 {
		return stored, nil
	}
	err := clierror.New(clierror.InvalidInput, "the kubeconfig has no context %q", name)
	if names := ListContextNames(config); len(names) > 0 {
		return StoredEntry{}, err.WithHint("the contexts that use doks-auth or doctl are: %.500s",
			strings.Join(names, ", "))
	}
	return StoredEntry{}, err.WithHint("no context there uses doks-auth; name another file with --kubeconfig")
}

func readEntry(config *kubeconfig.Config, user userItem, contexts []contextItem) (stored StoredEntry, ok bool) {
	stored = StoredEntry{user: user, contexts: contexts}
	var clusterNames []string
	for _, context := range contexts {
		clusterNames = append(clusterNames, context.Fields.Cluster)
	}
	if len(contexts) == 0 {
		clusterNames = []string{user.Name, strings.TrimSuffix(user.Name, entry.UserSuffix)}
	}
	for _, name := range clusterNames {
		if cluster := config.Clusters.Get(name); cluster != nil && !slices.Contains(stored.clusters, cluster) {
			stored.clusters = append(stored.clusters, cluster)
		}
	}
	stored.Entry, ok = entry.Parse(user.Fields.Exec)
	if !ok {
		stored.Entry, ok = entry.ParseDoctl(user.Name, user.Fields, getNames(stored.clusters))
	}
	return stored, ok
}

func filterContexts(config *kubeconfig.Config, keep func(contextItem) bool) []contextItem {
	var contexts []contextItem
	for _, context := range config.Contexts.All() {
		if keep(context) {
			contexts = append(contexts, context)
		}
	}
	return contexts
}

func getNames[Fields any](items []*kubeconfig.Item[Fields]) []string {
	var names []string
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names
}

func formatContexts(contexts []contextItem) string {
	if len(contexts) == 1 {
		return "context " + contexts[0].Name
	}
	return "contexts " + strings.Join(getNames(contexts), " and ")
}
