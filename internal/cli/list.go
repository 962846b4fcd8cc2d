package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

type listedCluster struct {
	Name    string `json:"name"`
	Region  string `json:"region"`
	Version string `json:"version"`
	State   string `json:"state"`
	ID      string `json:"id"`
}

func (a *app) newListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the clusters that the API token sees", Args: requireArgCount(0, 0)}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	return a.withAPIFlags(cmd, func(ctx context.Context, _ []string) error {
		clusters, err := a.listClusters(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.MarshalEncode(jsontext.NewEncoder(a.process.Stdout), clusters)
		}
		// The table is written cell by cell.
		out := bufio.NewWriter(a.process.Stdout)
		table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
		for _, c := range append([]listedCluster{{"NAME", "REGION", "VERSION", "STATE", "ID"}}, clusters...) {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", sanitizeLine(c.Name), sanitizeLine(c.Region),
				sanitizeLine(c.Version), sanitizeLine(c.State), sanitizeLine(c.ID))
		}
		return cmp.Or(table.Flush(), out.Flush())
	})
}

// listClusters returns the account's clusters in --region, by name.
func (a *app) listClusters(ctx context.Context) ([]listedCluster, error) {
	provider, err := a.loadProvider(ctx)
	if err != nil {
		return nil, err
	}
	list, err := provider.RefreshClusterList(ctx)
	clusters := []listedCluster{}
	for _, c := range list.Clusters {
		if a.flags.Region == "" || a.flags.Region == c.Region {
			clusters = append(clusters, listedCluster{c.Name, c.Region, c.Version, c.Status.State, c.ID})
		}
	}
	slices.SortStableFunc(clusters, func(a, b listedCluster) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region))
	})
	return clusters, err
}
