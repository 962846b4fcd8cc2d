package reconcile

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

// A client that still has the old entry this long after a move is not reading the updated file.
const rereadTimeout = 30 * time.Second

// MoveEntry handles a result that has no token: it moves the entry if the resolution allows, and returns the error for
// the client, which has already read the old server. It returns nil only if the client connects to the new cluster.
func (c Caller) MoveEntry(ctx context.Context, result token.Result) error {
	configs, resolution := c.loadConfigs(ctx), result.Resolution
	if !resolution.IsMove() {
		return c.findOwnEntry(configs).NewResolutionError(resolution, c.Provider.API.Credential.Origin)
	}
	if err := c.Provider.PrepareCredential(ctx); err != nil {
		return err
	}
	session := Session{Credential: c.Provider.API.Credential, Provider: c.Provider, List: *result.ClusterList}
	cluster, err := c.Reconciler.waitUntilReady(ctx, session, resolve.Selector{Name: resolution.Cluster.ID})
	if err != nil {
		return err
	}
	ca, err := c.Provider.GetClusterCA(ctx, cluster, session.List, c.Request.Flags.TTL)
	if err != nil {
		return err
	}
	resolution.Cluster = cluster

	movedContexts, err := c.moveInAllConfigs(ctx, configs, session, resolution, ca)
	description := describeMove(c.Request.Selector, resolution)
	notice := description + "; updated " + strings.Join(movedContexts, " and ")
	if len(movedContexts) > 0 && c.Request.IsBackground {
		c.Provider.State.QueueNotice(cluster.ID, notice)
	}
	switch {
	case c.Request.Server.Matches(cluster.Endpoint, ca):
		// Another entry shares the server, and has already moved it.
		return nil
	case err != nil:
		failure := clierror.From(err)
		failure.Kind = clierror.ServerMismatch
		failure.Message = description + ", but the entry cannot be updated: " + failure.Message
		return failure
	case len(movedContexts) == 0:
		return clierror.New(clierror.ServerMismatch,
			"%s, and this client has the old entry, which is in no kubeconfig that can be found", description).
			WithHint("restart the client or, if it reads a copy, run doks-auth kubeconfig sync --kubeconfig COPY")
	}
	return clierror.New(clierror.ServerMismatch, "%s, so run the command again", notice)
}

// moveInAllConfigs moves the entry wherever it is, and names the contexts that this or a recent process has moved.
// It fails only if the likeliest file that has the entry cannot be updated.
func (c Caller) moveInAllConfigs(
	ctx context.Context, configs []*kubeconfig.Config, session Session, resolution resolve.Result, ca string,
) (movedContexts []string, err error) {
	var latest *kubeconfig.Config
	planner := func(ctx context.Context, config *kubeconfig.Config) (Plan, error) {
		var plan Plan
		latest = config
		for _, stored := range c.listOwnEntries(config) {
			// The caller's --follow=name is no consent for another entry of the same cluster.
			if c.Request.Flags.FollowName && !stored.Entry.Flags.FollowName {
				continue
			}
			update, err := c.Reconciler.newMoveUpdate(ctx, stored, session, resolution)
			if err != nil {
				return plan, err
			}
			update.ca = ca
			plan.Updates = append(plan.Updates, update)
		}
		return plan, nil
	}
	for _, config := range configs {
		latest = config
		outcome, err := c.Reconciler.Apply(ctx, config, planner)
		if err != nil && len(movedContexts) == 0 {
			return nil, err
		}
		contexts, path := c.findMovedContexts(latest, resolution)
		info, statErr := os.Stat(path)
		if err != nil || statErr != nil || len(outcome.Changes) == 0 && time.Since(info.ModTime()) > rereadTimeout {
			continue
		}
		if label := formatContexts(contexts) + " in " + path; !slices.Contains(movedContexts, label) {
			movedContexts = append(movedContexts, label)
		}
	}
	return movedContexts, nil
}

func (c Caller) findMovedContexts(
	config *kubeconfig.Config, resolution resolve.Result,
) (contexts []contextItem, path string) {
	isMoved := func(saved entry.Saved) bool { return saved.ID == resolution.Cluster.ID }
	for _, stored := range c.listEntries(config, isMoved) {
		path = stored.user.File()
		contexts = append(contexts, filterContexts(config, func(it contextItem) bool {
			cluster := config.Clusters.Get(it.Fields.Cluster)
			return slices.Contains(stored.clusters, cluster) && hasEndpoint(cluster, resolution.Cluster.Endpoint) &&
				!slices.Contains(contexts, it)
		})...)
	}
	return contexts, path
}
