package guard

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"doks-auth/internal/doapi"
)

const maxListedOptions = 16

var versionPattern = regexp.MustCompile(`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-do\.(\d+))?$`)

// NeedsOptions reports whether the plan exposes a value that DigitalOcean may no longer offer.
func (p Planned) NeedsOptions() bool {
	return p.Action == ActionCreate && p.Version+p.Region+p.Size != ""
}

// listUnavailableOptions reports which of the new cluster's version, region and size DigitalOcean does not list.
func (r Request) listUnavailableOptions() (failures []string) {
	validate := func(kind, planned string, options []doapi.Option, matches func(offered, planned string) bool) {
		var slugs []string
		for _, option := range options {
			if planned == "" || matches(option.Slug, planned) {
				return
			}
			slugs = append(slugs, option.Slug)
		}
		if len(slugs) > maxListedOptions {
			slugs = append(slugs[:maxListedOptions], "and more")
		}
		if len(slugs) > 0 {
			failures = append(failures, fmt.Sprintf("DigitalOcean does not offer the %s %s. It offers %s.",
				kind, planned, strings.Join(slugs, ", ")))
		}
	}
	validate("version", r.Planned.Version, r.Options.Versions, matchesVersion)
	validate("region", r.Planned.Region, r.Options.Regions, strings.EqualFold)
	validate("node size", r.Planned.Size, r.Options.Sizes, strings.EqualFold)
	if r.OptionsError != nil {
		failures = append(failures, fmt.Sprintf("DigitalOcean's options could not be read: %v.", r.OptionsError))
	}
	if len(failures) > 0 {
		failures = append(failures, fmt.Sprintf("If you know that DigitalOcean can create this cluster, "+
			"set %s=%s in the environment.", SkipOptionsVariable, r.Current.ID))
	}
	return failures
}

// matchesVersion takes a short version, such as 1.34, for the latest that starts with it.
func matchesVersion(offered, planned string) bool {
	return planned == "latest" || offered == planned ||
		strings.HasPrefix(offered, planned+".") || strings.HasPrefix(offered, planned+"-")
}

// isVersionLess orders versions as the digitalocean provider does: 1.34 < 1.34.2-do.9 < 1.34.2-do.10 < 1.34.2.
// "latest" is not ordered.
func isVersionLess(a, b string) bool {
	parsedA, parsedB := parseVersion(a), parseVersion(b)
	return parsedA != nil && parsedB != nil && slices.Compare(parsedA, parsedB) < 0
}

func parseVersion(version string) (numbers []int) {
	parts := versionPattern.FindStringSubmatch(version)
	if parts == nil {
		return nil
	}
	for _, part := range parts[1:] {
		number, _ := strconv.Atoi(part)
		numbers = append(numbers, number)
	}
	if parts[4] == "" {
		numbers[3] = math.MaxInt
	}
	return numbers
}
