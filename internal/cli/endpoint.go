package cli

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"doks-auth/internal/clierror"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

// endpointOutput is all strings, as Terraform's external data source requires. It is stored in the state, so it
// holds no secret.
type endpointOutput struct {
	Found   string  `json:"found"`
	ID      string  `json:"id"`
	Name    string  `json:"name"`
	Region  string  `json:"region"`
	Version string  `json:"version"`
	Size    string  `json:"size"`
	Host    string  `json:"host"`
	CA      string  `json:"cluster_ca_certificate"`
	Team    *string `json:"team,omitzero"`
}

func (a *app) newEndpointCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "endpoint NAME",
		Short: "Print a cluster's address and CA as JSON",
		Long: `Print one flat JSON object for Terraform's external data source, with the keys
found, id, name, region, version, size, host and cluster_ca_certificate.
It always asks the API, and never prints a token.`,
		Args: requireArgCount(1, 1),
	}
	allowMissing := cmd.Flags().Bool("allow-missing", false,
		`if no cluster has the name, print found "false" and a host that cannot resolve`)
	withTeam := cmd.Flags().Bool("team", false,
		"add the key team: the team's ID, or empty without the scope account:read")
	return a.withAPIFlags(cmd, func(ctx context.Context, args []string) error {
		return a.recordFailure(a.runEndpoint(ctx, args[0], *allowMissing, *withTeam))
	})
}

func (a *app) runEndpoint(ctx context.Context, name string, allowMissing, withTeam bool) error {
	selector, err := resolve.ParseSelector(name, a.flags.Region)
	if err != nil {
		return err
	}
	provider, err := a.loadProvider(ctx)
	if err != nil {
		return err
	}
	var team string
	var teamRequest errgroup.Group
	if withTeam {
		teamRequest.Go(func() (err error) {
			team, err = provider.API.GetTeamID(ctx)
			return err
		})
	}
	result, err := describeCluster(ctx, provider, selector)
	switch {
	case !clierror.HasKind(err, clierror.ClusterNotFound):
	case allowMissing:
		result, err = newPlaceholder(selector), nil
	case selector.IsID():
		err = clierror.From(err).
			WithHint("if Terraform manages it, the digitalocean provider has another API token than doks-auth").
			WithHint("give both the same one: a token argument of that provider does not reach doks-auth")
	}
	if err = cmp.Or(err, teamRequest.Wait()); err != nil {
		return err
	}
	if withTeam {
		result.Team = &team
	}
	return json.MarshalEncode(jsontext.NewEncoder(a.process.Stdout), result)
}

func describeCluster(ctx context.Context, provider *token.Provider, selector resolve.Selector) (endpointOutput, error) {
	c, list, err := provider.FindCluster(ctx, selector)
	if err != nil {
		return endpointOutput{}, err
	}
	ca, err := provider.GetClusterCA(ctx, c, list, token.DefaultTTL)
	return endpointOutput{
		Found: "true", ID: c.ID, Name: c.Name, Region: c.Region, Version: c.Version, Size: c.NodeSize(),
		Host: c.Endpoint, CA: ca,
	}, err
}

// newPlaceholder has a host that never resolves, as the providers take an empty or invalid one for localhost.
func newPlaceholder(selector resolve.Selector) endpointOutput {
	label := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(selector.Name), "-")
	host := strings.Trim(fmt.Sprintf("%.63s", label), "-") + ".cluster-not-found.invalid"
	return endpointOutput{Found: "false", Name: selector.Name, Host: "https://" + strings.TrimPrefix(host, ".")}
}
