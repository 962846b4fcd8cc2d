package generate

import (
	"slices"
	"strings"

	"doks-auth/internal/terraform/environment"
)

// Provider is a provider block to generate.
type Provider struct {
	// Name is kubernetes, helm, kubectl, or helm2 for the helm provider below version 3.
	Name string
}

// Requirement is an entry of required_providers. It overrides the whole of the module's own entry of that name.
type Requirement struct{ Name, Source, Version string }

var defaultRequirements = map[string]Requirement{
	"kubernetes": {"kubernetes", "hashicorp/kubernetes", ">= 2.0.0"},
	"helm":       {"helm", "hashicorp/helm", ">= 3.0.0"},
	"helm2":      {"helm", "hashicorp/helm", "~> 2.0"},
	"kubectl":    {"kubectl", "alekc/kubectl", ">= 2.0.0"},
}

// GetDefaultRequirement returns the source and the versions that accept the block of the provider with that Name.
func GetDefaultRequirement(name string) Requirement { return defaultRequirements[name] }

func (o Options) formatProviderBlocks() []string {
	connection := "local." + environment.Names{Alias: o.Alias}.Prefix()
	var blocks []string
	for _, provider := range o.Providers {
		var lines []string
		if o.Alias != "" {
			lines = append(lines, "alias = "+quoteString(o.Alias))
		}
		arguments := o.FormatConnectionArguments(provider.Name, connection)
		if provider.Name == "helm2" {
			arguments = "kubernetes {\n" + arguments + "\n}"
		}
		body := strings.Join(append(lines, arguments), "\n")
		if strings.Contains(body, "\n") {
			body = "\n" + body + "\n"
		}
		blocks = append(blocks, "provider "+quoteString(defaultRequirements[provider.Name].Name)+" {"+body+"}")
	}
	return blocks
}

// FormatConnectionArguments returns the unindented HCL that connects the named provider through the object that the
// expression connection gives. For helm2, that is the body of its kubernetes block.
func (o Options) FormatConnectionArguments(name, connection string) string {
	if name == "helm" {
		return "kubernetes = " + connection
	}
	copyAttributes := func(object string, names ...string) (lines []string) {
		for _, name := range names {
			lines = append(lines, name+" = "+object+"."+name)
		}
		return lines
	}
	login := o.getCloudConnection().login
	lines := copyAttributes(connection, "host", "cluster_ca_certificate", "token", "config_path")
	if login["client_key"] != "" {
		lines = append(lines, copyAttributes(connection, "client_certificate", "client_key")...)
	}
	if name == "kubectl" {
		lines = append(lines, "load_config_file = false")
	}
	if !o.isOtherCloud() || login["exec"] != "" {
		exec := copyAttributes(connection+".exec", "api_version", "command", "args", "env")
		lines = slices.Concat(lines, []string{"exec {"}, exec, []string{"}"})
	}
	return strings.Join(lines, "\n")
}
