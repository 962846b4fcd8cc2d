// Package generate returns the files that connect a Terraform configuration to its cluster.
package generate

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"text/template"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/resolve"
	"doks-auth/internal/terraform/environment"
)

//go:embed templates
var templateFiles embed.FS

// Options configure Generate. ID, Cluster, NameFrom, APIToken, Host, CA and the values of Login are HCL expressions.
type Options struct {
	// Resource is the address of the cluster, or of its module. Without it, ID or Cluster, another state manages it.
	Resource, ID string
	// Cluster is the cluster's whole resource object, or null, such as a module's output. Type is its resource type.
	Cluster, Type string
	// Selector or NameFrom gives the name of a cluster in another state.
	Selector resolve.Selector
	NameFrom string

	Source apitoken.Source
	// APIToken takes precedence over Source, unless it evaluates to null or "".
	APIToken string
	// LoginArgs are the single sign-on flags of doks-auth token.
	LoginArgs []string
	// Host, CA and Login, which holds KEY=EXPRESSION, are for another cloud.
	Host, CA string
	Login    []string

	// Providers get a provider block each. Requirements are added to required_providers.
	Providers    []Provider
	Requirements []Requirement
	Alias        string
	// Program is how Terraform runs doks-auth, and Command is the command that generates the files again.
	Program, Command string
}

// File is a generated file. Its Path is relative to the root module, with forward slashes.
type File struct {
	Path    string
	Content string
	Mode    fs.FileMode
}

// Generate returns the configuration, then the provider's declaration, then its launchers.
func Generate(options Options) ([]File, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	names := environment.Names{Alias: options.Alias}
	configuration, err := renderTemplate("configuration.tmpl", templateData{
		Options: options, Names: names, Settings: options.listSettings(), Blocks: options.formatProviderBlocks(),
	})
	if err != nil {
		return nil, err
	}
	requirements := append([]Requirement{{Name: "doksauth", Source: environment.ProviderSource}},
		options.Requirements...)
	declaration, err := renderTemplate("declaration.tmpl", templateData{Options: options, Requirements: requirements})
	if err != nil {
		return nil, err
	}
	return slices.Concat([]File{
		{names.FileStem() + ".tf", configuration, 0o644},
		{names.FileStem() + "_override.tf", declaration, 0o644},
	}, listLaunchers(options.Program)), nil
}

type templateData struct {
	Options      Options
	Names        environment.Names
	Settings     []attribute
	Blocks       []string
	Requirements []Requirement
}

func renderTemplate(name string, data templateData) (string, error) {
	parsed, err := template.New(name).Funcs(template.FuncMap{"quote": quoteString}).
		ParseFS(templateFiles, "templates/"+name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	if err := parsed.Execute(&text, data); err != nil {
		return "", err
	}
	return string(hclwrite.Format([]byte(text.String()))), nil
}
