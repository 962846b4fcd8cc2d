package generate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
)

const (
	identifier        = `[A-Za-z_][\w-]*`
	clusterType       = environment.DigitalOceanType + `|` + environment.GKEType + `|` + environment.AKSType
	collectionAddress = `(?:` + clusterType + `|module)\.` + identifier
	instanceAddress   = collectionAddress + `(?:\[(?:\d+|"[\w .:/@-]+")\])?`
)

var (
	addressPattern = regexp.MustCompile(`\b` + instanceAddress)
	// indexedPattern matches an expression that starts with one instance of a block with count or for_each.
	indexedPattern = regexp.MustCompile(`^(` + collectionAddress + `)\[[^*]`)
)

// listSettings returns the attributes of the provider's settings argument.
func (o Options) listSettings() []attribute {
	quoteUnless := func(text, fallback string) string {
		if text == fallback {
			return ""
		}
		return quoteString(text)
	}
	names := environment.Names{Alias: o.Alias}
	settings := slices.Concat([]attribute{
		{"cluster", o.formatCluster()},
		{"address", quoteUnless(o.findAddress(), "")},
		{"name", cmp.Or(o.NameFrom, quoteUnless(o.Selector.Name, ""))},
		{"region", quoteUnless(o.Selector.Region, "")},
		{"alias", quoteUnless(o.Alias, "")},
		{"command", quoteUnless(cmp.Or(o.Program, "doks-auth"), "doks-auth")},
		{"api_token", o.APIToken},
		{"source_args", formatList(o.Source.Args())},
		{"login_args", formatList(o.LoginArgs)},
	}, o.listCloudSettings(), []attribute{
		{"replace", "var." + names.Variable()},
		{"module", "path.module"},
		{"applying", "terraform.applying"},
	})
	return slices.DeleteFunc(settings, func(a attribute) bool {
		return a.Value == "" || a.Name == "name" && o.isDigitalOceanResource()
	})
}

// findAddress returns the resource or module that holds the cluster, or else the expression that gives the cluster.
func (o Options) findAddress() string {
	expression := cmp.Or(o.Resource, o.Cluster, o.ID)
	return cmp.Or(addressPattern.FindString(expression), expression)
}

// isDigitalOceanResource reports whether the provider gets the whole resource, which has the cluster's own name.
func (o Options) isDigitalOceanResource() bool {
	return o.ID == "" && o.getResourceType() == environment.DigitalOceanType
}

func (o Options) getResourceType() string {
	resourceType, _, _ := strings.Cut(o.Resource, ".")
	return cmp.Or(o.Type, resourceType)
}

// formatCluster returns the planned cluster as an object, or "" for a cluster in another state.
func (o Options) formatCluster() string {
	object := cmp.Or(o.Cluster, o.Resource)
	switch {
	case object == "" && o.ID == "":
		return ""
	case o.isDigitalOceanResource():
		return allowEmptyCollection(object)
	}
	id := attribute{"id", allowEmptyCollection(cmp.Or(o.ID, object+".id"))}
	if object == "" || o.isOtherCloud() {
		return "{ id = " + id.Value + " }"
	}
	// Each output is named, as a reference to the whole module would depend on all of its resources.
	attributes := []attribute{id}
	for _, output := range []string{"version", "region", "size"} {
		attributes = append(attributes, attribute{output, "try(tostring(" + object + "." + output + "), null)"})
	}
	return formatObject(attributes)
}

// allowEmptyCollection makes an indexed expression null while count is 0. try would also hide a misspelt name.
func allowEmptyCollection(expression string) string {
	if match := indexedPattern.FindStringSubmatch(expression); match != nil {
		return "length(" + match[1] + ") == 0 ? null : " + expression
	}
	return expression
}
