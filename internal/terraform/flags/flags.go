// Package flags defines the flags of doks-auth terraform. Both binaries bind them, so it has no large imports.
package flags

import (
	"github.com/spf13/pflag"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

// Values are the parsed flags.
type Values struct {
	Write, DryRun, RestoreState bool

	Source                 apitoken.Source
	Region                 string
	Resource, ID, NameFrom string
	Providers              []string
	Alias, Program         string
	SSO                    bool
	SSOPort                int
	Host, CA               string
	Login                  []string
}

// Bind adds the flags that set v.
func (v *Values) Bind(flags *pflag.FlagSet) {
	flags.BoolVar(&v.Write, "write", false, "write the generated files, and edit the provider blocks")
	flags.BoolVar(&v.DryRun, "dry-run", false, "print what --write would change, as a unified diff")
	flags.BoolVar(&v.RestoreState, "restore-state", false,
		"restore the resources that a failed replacement removed from the state")
	v.Source.BindFlags(flags)
	resolve.BindRegionFlag(flags, &v.Region)
	flags.StringVar(&v.Resource, "resource", "",
		"the `ADDRESS` of the cluster's resource or data source, or of its module")
	flags.StringVar(&v.ID, "id", "", "the cluster's ID as an `EXPRESSION`, for any other module")
	flags.StringVar(&v.NameFrom, "name-from", "", "the cluster's name as an `EXPRESSION`, such as var.cluster_name")
	flags.StringSliceVar(&v.Providers, "providers", nil,
		"any of kubernetes, helm, helm2 (below version 3) and kubectl; default: those in use")
	flags.StringVar(&v.Alias, "alias", "", "suffix the generated names with `NAME`, for one of several clusters")
	flags.StringVar(&v.Program, "command", "doks-auth", "the `PATH` by which Terraform runs this program")
	token.BindSSOFlags(flags, &v.SSO, &v.SSOPort)
	flags.StringVar(&v.Host, "host", "", "another cloud: the API server's URL as an `EXPRESSION`")
	flags.StringVar(&v.CA, "ca", "", "another cloud: the CA in PEM as an `EXPRESSION`")
	flags.StringArrayVar(&v.Login, "login", nil,
		"another cloud: `KEY=EXPRESSION`, for exec (a list), token, client_certificate or client_key")
}
