package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"doks-auth/internal/clierror"
	"doks-auth/internal/resolve"
)

func (a *app) newCacheCommand() *cobra.Command {
	return newCommandGroup("cache", "Manage the token cache", &cobra.Command{
		Use:   "clear [NAME]",
		Short: "Remove the cached tokens of one cluster, or all",
		Long: `Remove the cached tokens of one cluster, or all. This revokes nothing: a token
stays valid until it expires.`,
		Args: requireArgCount(0, 1), ValidArgsFunction: a.completeClusters,
		RunE: func(_ *cobra.Command, args []string) error {
			remove := a.getCache().Clear
			if len(args) == 1 {
				selector, err := resolve.ParseSelector(args[0], "")
				if err != nil {
					return err
				}
				remove = func() (int, error) { return a.getCache().RemoveTokens(selector.Matches, true) }
			}
			removed, err := remove()
			if err != nil {
				return clierror.New(clierror.Other, "cannot clear the cache: %v", err).
					WithHint("delete %s by hand", a.process.CacheDirectory)
			}
			a.printLine("removed %s", formatCount(removed, "cached token"))
			return nil
		},
	})
}

func formatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
