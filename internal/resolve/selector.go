package resolve

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"uuid"

	"github.com/spf13/pflag"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
)

const (
	tagPrefix         = "tag:"
	maxSelectorLength = 300
)

// Selector specifies which cluster the user means.
type Selector struct {
	// Name is a cluster name, a cluster ID or tag:VALUE.
	Name   string
	Region string
}

// BindRegionFlag adds the flag --region, and normalizes its value to the API's spelling.
func BindRegionFlag(flags *pflag.FlagSet, region *string) {
	flags.Func("region", "consider only clusters in `REGION`, such as nyc1", func(value string) error {
		*region = strings.ToLower(strings.TrimSpace(value))
		return nil
	})
}

// ParseSelector validates and normalizes a NAME argument. region comes from BindRegionFlag.
func ParseSelector(name, region string) (Selector, error) {
	s := Selector{Name: strings.TrimSpace(name), Region: region}
	text := s.Name + s.Region
	if s.Name == "" || s.Name == tagPrefix || s.Name[0] == '-' || len(text) > maxSelectorLength ||
		!utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Selector{}, clierror.New(clierror.InvalidInput, "%.40q is not a valid cluster name", name).
			WithHint("pass a name, an ID or tag:VALUE; to list the clusters, run: doks-auth list")
	}
	if s.IsID() {
		s.Name = strings.ToLower(s.Name)
	}
	return s, nil
}

// IsID reports whether the selector has the form of a cluster ID, a UUID.
func (s Selector) IsID() bool {
	id, err := uuid.Parse(s.Name)
	return err == nil && strings.EqualFold(id.String(), s.Name)
}

// IsTag reports whether the selector has the form tag:VALUE.
func (s Selector) IsTag() bool { return strings.HasPrefix(s.Name, tagPrefix) }

// Args returns the selector as command-line arguments.
func (s Selector) Args() []string {
	if s.Region == "" {
		return []string{s.Name}
	}
	return []string{s.Name, "--region=" + s.Region}
}

// String completes the phrase "a cluster ...".
func (s Selector) String() string {
	phrase := fmt.Sprintf("named %q", s.Name)
	if tag, ok := strings.CutPrefix(s.Name, tagPrefix); ok {
		phrase = fmt.Sprintf("tagged %q", tag)
	} else if s.IsID() {
		phrase = "with the ID " + s.Name
	}
	if s.Region != "" {
		phrase += " in " + s.Region
	}
	return phrase
}

// Matches reports whether the cluster has the selector's name, ID or tag, and its region.
func (s Selector) Matches(cluster doapi.Cluster) bool {
	if s.Region != "" && s.Region != cluster.Region {
		return false
	}
	if tag, ok := strings.CutPrefix(s.Name, tagPrefix); ok {
		// A tag keeps the letter case in which the team first used it.
		return slices.ContainsFunc(cluster.Tags, func(other string) bool { return strings.EqualFold(other, tag) })
	}
	return cluster.Name == s.Name || cluster.ID == s.Name
}

// Filter returns the clusters that match the selector.
func (s Selector) Filter(clusters []doapi.Cluster) []doapi.Cluster {
	var matches []doapi.Cluster
	for _, cluster := range clusters {
		if s.Matches(cluster) {
			matches = append(matches, cluster)
		}
	}
	return matches
}

// ChooseSelector returns the least specific selector that matches only cluster.
func ChooseSelector(cluster doapi.Cluster, clusters []doapi.Cluster) Selector {
	for _, selector := range []Selector{{Name: cluster.Name}, {Name: cluster.Name, Region: cluster.Region}} {
		if len(selector.Filter(clusters)) == 1 {
			return selector
		}
	}
	return Selector{Name: cluster.ID}
}
