package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
)

const (
	maxListedMatches = 20
	maxNearestNames  = 3
)

// SelectOne returns the only cluster that matches the selector. credential is the one that listed clusters.
func (s Selector) SelectOne(clusters []doapi.Cluster, credential apitoken.Credential) (doapi.Cluster, error) {
	result := ResolveCluster(Query{Selector: s}, Observation{Clusters: clusters})
	return result.Cluster, s.NewError(result, clusters, credential)
}

// NewError describes the outcomes NotFound, Ambiguous and TagsHidden. It returns nil for any other.
func (s Selector) NewError(result Result, clusters []doapi.Cluster, credential apitoken.Credential) error {
	switch result.Outcome {
	case TagsHidden:
		return clierror.New(clierror.AccessDenied, "the API token from %s sees no tags, so it cannot find a cluster %s",
			credential.Origin, s).WithHint("it needs the scope tag:read")
	case Ambiguous:
		err := clierror.New(clierror.Ambiguous, "%d clusters are %s", len(result.Candidates), s)
		for _, cluster := range result.Candidates[:min(len(result.Candidates), maxListedMatches)] {
			err = err.WithHint("%s at %s", cluster, cluster.Endpoint)
		}
		return err.WithHint("choose one with --region, or pass its ID instead of the name")
	case NotFound:
		err := clierror.New(clierror.ClusterNotFound, "no cluster %s is visible to the API token from %s",
			s, credential.Origin)
		if len(clusters) == 0 {
			return err.WithHint("that token sees no clusters at all; it may belong to another team")
		}
		return err.WithHint("nearest names: %s; to list them all, run: %s",
			strings.Join(findNearestNames(s.Name, clusters), ", "),
			clierror.FormatCommand(append([]string{"list"}, credential.Source.Args()...)...))
	}
	return nil
}

func findNearestNames(name string, clusters []doapi.Cluster) []string {
	type candidate struct {
		label    string
		distance int
	}
	candidates := make([]candidate, len(clusters))
	for i, cluster := range clusters {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(cluster.Name))
		candidates[i] = candidate{cluster.Name + " (" + cluster.Region + ")", distance}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var labels []string
	for _, nearest := range candidates[:min(len(candidates), maxNearestNames)] {
		labels = append(labels, nearest.label)
	}
	return labels
}
