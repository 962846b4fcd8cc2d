// Package resolve maps a selector and a saved cluster to a live cluster. It does no I/O.
package resolve

import (
	"slices"
	"time"

	"doks-auth/internal/doapi"
)

// Query specifies which cluster a caller means.
type Query struct {
	Selector Selector
	// Saved is zero unless the caller is a kubeconfig entry.
	Saved SavedCluster
	// FollowName moves an entry to any single match in its team, as --follow=name requests.
	FollowName bool
	// ServerID is the cluster that the caller connects to, if known. It chooses among several matches.
	ServerID string
}

// SavedCluster is what a kubeconfig entry records about its cluster.
type SavedCluster struct {
	ID, Name, Region string
	// LastSeen is the last-seen time when the entry was written, or zero.
	LastSeen time.Time
	// TeamID is empty if the API token could not read it.
	TeamID string
	// TokenFingerprint identifies the API token that last authenticated. It is empty in a portable entry.
	TokenFingerprint string
}

// TeamMatch is whether an API token belongs to the team of the saved cluster.
type TeamMatch int

// Two teams can each have a cluster of the same name.
const (
	TeamUnknown TeamMatch = iota
	TeamSame
	TeamDifferent
)

// Observation is what the API and this machine know. Only Clusters matters while the saved cluster is among them.
type Observation struct {
	Clusters  []doapi.Cluster
	TeamMatch TeamMatch
	// LastSeen is this machine's last-seen time for the saved cluster, or zero.
	LastSeen time.Time
}

// Outcome is a row of the resolution table.
type Outcome int

const (
	// Matched means that the saved cluster, or else the only candidate, matches the selector.
	Matched Outcome = iota + 1
	// Renamed means that the saved cluster has another name, and no cluster has the old one.
	Renamed
	// Replaced means that the saved cluster is deleted, and the entry moves to Result.Cluster.
	Replaced
	// Switched means that the saved cluster exists, and the entry follows its name to Result.Cluster.
	Switched
	// Displaced means that the saved cluster exists, and another has its name or tag.
	Displaced
	// Unmatched means that the saved cluster exists, but no cluster has the name or tag that the entry follows.
	Unmatched
	// ReplacementUnconfirmed means that the saved cluster is deleted, and no match is a confirmed replacement.
	ReplacementUnconfirmed
	// Deleted means that the saved cluster is deleted, and no cluster matches.
	Deleted
	// OtherTeam means that the API token belongs to another team than the saved cluster.
	OtherTeam
	// UnknownTeam means that the saved cluster is not visible, and the API token may belong to another team.
	UnknownTeam
	// TagsHidden means that the selector is a tag, and the API token lacks the scope to read tags.
	TagsHidden
	// NotFound means that there is no saved cluster and no match.
	NotFound
	// Ambiguous means that there is no saved cluster, and several match.
	Ambiguous
)

// Result is the resolution of a Query.
type Result struct {
	Outcome Outcome
	// Cluster is the one to authenticate to or move to. Otherwise it is the saved cluster, if that exists.
	Cluster doapi.Cluster
	// Candidates are the other clusters that the user may mean.
	Candidates []doapi.Cluster
}

// CanAuthenticate reports whether the caller may have a token for Cluster.
func (r Result) CanAuthenticate() bool { return r.Outcome == Matched || r.Outcome == Renamed }

// IsMove reports whether the entry must first be pointed at Cluster.
func (r Result) IsMove() bool { return r.Outcome == Replaced || r.Outcome == Switched }

// ResolveCluster is the resolution table of every command.
//
//nolint:revive // Functions are named with a verb and a noun.
func ResolveCluster(query Query, observation Observation) Result {
	saved, exists := doapi.FindByID(observation.Clusters, query.Saved.ID)
	if exists && query.Selector.Matches(saved) {
		return Result{Outcome: Matched, Cluster: saved}
	}
	matches := query.Selector.Filter(observation.Clusters)
	switch {
	case query.Selector.IsTag() && areTagsHidden(observation.Clusters):
		return Result{Outcome: TagsHidden, Cluster: saved}
	case query.Saved.ID == "":
		return resolveUnsaved(query, matches)
	case exists:
		return resolveExisting(query, saved, matches)
	}
	return resolveMissing(query, observation, matches)
}

func resolveUnsaved(query Query, matches []doapi.Cluster) Result {
	if cluster, found := doapi.FindByID(matches, query.ServerID); found {
		return Result{Outcome: Matched, Cluster: cluster}
	}
	switch len(matches) {
	case 0:
		return Result{Outcome: NotFound}
	case 1:
		return Result{Outcome: Matched, Cluster: matches[0]}
	}
	return Result{Outcome: Ambiguous, Candidates: matches}
}

// resolveExisting handles a saved cluster that no longer matches the selector.
func resolveExisting(query Query, saved doapi.Cluster, matches []doapi.Cluster) Result {
	switch {
	case len(matches) == 1 && query.FollowName:
		return Result{Outcome: Switched, Cluster: matches[0]}
	case len(matches) > 0:
		return Result{Outcome: Displaced, Cluster: saved, Candidates: matches}
	case query.FollowName || query.Selector.IsTag():
		return Result{Outcome: Unmatched, Cluster: saved}
	}
	return Result{Outcome: Renamed, Cluster: saved}
}

// resolveMissing handles a saved cluster that the API token does not see.
func resolveMissing(query Query, observation Observation, matches []doapi.Cluster) Result {
	switch {
	case observation.TeamMatch == TeamDifferent:
		return Result{Outcome: OtherTeam, Candidates: matches}
	case observation.TeamMatch == TeamUnknown:
		return Result{Outcome: UnknownTeam, Candidates: matches}
	case len(matches) == 0:
		inAnyRegion := Selector{Name: query.Selector.Name}
		return Result{Outcome: Deleted, Candidates: inAnyRegion.Filter(observation.Clusters)}
	case len(matches) == 1 && (query.FollowName || isConfirmedReplacement(matches[0], query.Saved, observation)):
		return Result{Outcome: Replaced, Cluster: matches[0]}
	}
	return Result{Outcome: ReplacementUnconfirmed, Candidates: matches}
}

// isConfirmedReplacement is false for a cluster that existed beside the saved one, whatever its name.
func isConfirmedReplacement(candidate doapi.Cluster, saved SavedCluster, observation Observation) bool {
	if !candidate.CreatedAt.After(saved.LastSeen) || !candidate.CreatedAt.After(observation.LastSeen) {
		return false
	}
	// If this machine never saw the saved cluster, being newer than the entry is not enough.
	return !observation.LastSeen.IsZero() ||
		!saved.LastSeen.IsZero() && candidate.Name == saved.Name && candidate.Region == saved.Region
}

// areTagsHidden relies on every cluster having the tag k8s.
func areTagsHidden(clusters []doapi.Cluster) bool {
	return len(clusters) > 0 && !slices.ContainsFunc(clusters, func(c doapi.Cluster) bool { return len(c.Tags) > 0 })
}
