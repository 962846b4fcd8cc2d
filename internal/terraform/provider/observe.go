package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/terraform/guard"
	"doks-auth/internal/terraform/tfstate"
)

// getPlanned returns the plan's cluster. For a cluster of another state, that is the one that has the name now.
func (s *session) getPlanned(ctx context.Context, record guard.Record) (guard.Planned, error) {
	if !s.settings.isExternal() {
		return s.settings.parsePlanned()
	}
	if s.settings.Name.IsUnknown() {
		return guard.Planned{}, clierror.New(clierror.InvalidInput, "the cluster's name is unknown during plan").
			WithHint("Take the name from a variable, or from a data source that is read during plan.")
	}
	selector, matches, err := s.searchClusters(ctx, s.settings.Name.ValueString(), s.settings.Region.ValueString())
	if err != nil {
		return guard.Planned{}, err
	}
	api, _ := s.loadAPI()
	if record.ClusterID == "" {
		err = s.validateLegacyTeam(ctx, api)
	} else if len(matches) != 1 {
		_, _, err = record.LookUp(ctx, api)
	}
	if err != nil {
		return guard.Planned{}, err
	}
	if len(matches) == 0 {
		return guard.Planned{}, clierror.New(clierror.ClusterNotFound,
			"no cluster %s is visible to the API token from %s", selector, api.Credential.Origin).
			WithHint("Apply the cluster's own state first, or correct the name or the API token.")
	}
	cluster, err := selector.SelectOne(matches, api.Credential)
	return guard.Planned{Action: guard.ActionUse, ID: cluster.ID}, err
}

func (s *session) searchClusters(ctx context.Context, name, region string) (resolve.Selector, []doapi.Cluster, error) {
	selector, err := resolve.ParseSelector(name, strings.ToLower(region))
	if err != nil {
		return selector, nil, err
	}
	api, err := s.loadAPI()
	if err != nil {
		return selector, nil, err
	}
	list, err := api.ListClusters(ctx)
	return selector, selector.Filter(list.Clusters), err
}

// findLegacyTeamID returns the team that a state of format 1 has in a terraform_data resource, or "".
func (s *session) findLegacyTeamID() string {
	state, err := s.pullState()
	if err != nil {
		return ""
	}
	address := s.stack.Module + "terraform_data." + s.stack.Names.Prefix()
	for _, entry := range state.ListEntries(func(e tfstate.Entry) bool { return e.Address() == address }) {
		return entry.GetAttribute[struct {
			Value string `json:"value"`
		}]("input").Value
	}
	return ""
}

func (s *session) validateLegacyTeam(ctx context.Context, api *doapi.Client) error {
	expected := s.findLegacyTeamID()
	if expected == "" {
		return nil
	}
	teamID, err := api.GetTeamID(ctx)
	if err == nil && teamID != expected {
		return clierror.From(guard.NewTeamError(api)).WithHint("That token needs the scope account:read.")
	}
	return err
}

// observePlan gathers what guard.Decide needs about a plan whose cluster is not the recorded one.
func (s *session) observePlan(ctx context.Context, planned guard.Planned, record guard.Record) (guard.Request, error) {
	request := guard.Request{
		Stack: s.stack, Planned: planned, IsRefreshed: s.isRefreshed, Consent: s.settings.Replace.ValueString(),
		SkipSnapshot: s.getenv(guard.SkipSnapshotVariable), SkipOptions: s.getenv(guard.SkipOptionsVariable),
	}
	var err error
	if record.ClusterID != "" {
		request.Current, err = s.observeRecordedCluster(ctx, record)
	} else if planned.Action != guard.ActionUse {
		request.Current, err = s.findUnrecordedCluster(ctx, planned)
	}
	if err != nil || request.Current.ID == "" || request.Current.Status == guard.StatusDeleted {
		return request, err
	}
	state, err := s.pullState()
	request.StateError = err
	if record.ClusterID != "" {
		_, _, request.StateError = s.findGuard(record.ClusterID)
	} else if err == nil {
		request.HasNoObjects = len(state.ListObjects(s.stack.GuardAddress())) == 0
	}
	if api, _ := s.loadAPI(); api != nil && planned.NeedsOptions() {
		request.Options, request.OptionsError = api.GetOptions(ctx)
	}
	return request, nil
}

func (s *session) lookUp(ctx context.Context, record guard.Record) (guard.Current, error) {
	current := guard.Current{ID: record.ClusterID}
	api, err := s.loadAPI()
	if err == nil {
		current.Cluster, current.Status, err = record.LookUp(ctx, api)
	}
	return current, err
}

func (s *session) observeRecordedCluster(ctx context.Context, record guard.Record) (guard.Current, error) {
	current, err := s.lookUp(ctx, record)
	if err != nil || current.Status == guard.StatusDeleted {
		return current, err
	}
	if state, guardEntry, err := s.findGuard(record.ClusterID); err == nil {
		for _, cluster := range state.ListClusters() {
			if isGuardOf(guardEntry, cluster) {
				return addStateDetails(current, cluster), nil
			}
		}
	}
	return current, nil
}

// findGuard pulls the state, and confirms that it is the one being planned, which -state or a test can change.
func (s *session) findGuard(clusterID string) (*tfstate.State, tfstate.Entry, error) {
	state, err := s.pullState()
	if err != nil {
		return nil, tfstate.Entry{}, err
	}
	guards := slices.DeleteFunc(state.ListGuards(), func(e tfstate.Entry) bool {
		return e.Resource.Name != s.stack.Names.Resource() || e.GetAttribute[string]("cluster_id") != clusterID
	})
	if len(guards) == 0 {
		return nil, tfstate.Entry{}, errors.New("state pull printed another state than the one being planned")
	}
	index := slices.IndexFunc(guards, func(e tfstate.Entry) bool { return e.Address() == s.stack.GuardAddress() })
	return state, guards[max(index, 0)], nil
}

func isGuardOf(guardEntry, cluster tfstate.Entry) bool {
	record := guard.Record{ClusterID: guardEntry.GetAttribute[string]("cluster_id")}
	if record.IsDigitalOcean() {
		return record.ClusterID == cluster.GetAttribute[string]("id")
	}
	return slices.Contains(guardEntry.Instance.Dependencies, cluster.ConfigAddress())
}

func addStateDetails(current guard.Current, cluster tfstate.Entry) guard.Current {
	current.Address = cluster.Address()
	current.IsTainted = cluster.Instance.Status == "tainted"
	current.HasProtection = cluster.GetAttribute[bool]("deletion_protection")
	return current
}

// findUnrecordedCluster looks for a cluster that the plan could destroy although no guard has recorded it:
// first in the state, then by the planned name.
func (s *session) findUnrecordedCluster(ctx context.Context, planned guard.Planned) (guard.Current, error) {
	state, stateErr := s.pullState()
	if stateErr == nil {
		for _, cluster := range s.listUnguardedClusters(state) {
			record := guard.Record{ClusterID: cluster.GetAttribute[string]("id"), TeamID: s.findLegacyTeamID()}
			current, err := s.lookUp(ctx, record)
			current.Origin = guard.OriginState
			if err != nil || current.Status != guard.StatusDeleted {
				return addStateDetails(current, cluster), err
			}
		}
	}
	name, region, origin := planned.Name, planned.Region, guard.OriginUnmanaged
	if stateErr != nil {
		// The plan may change the region. A configured name may be another workspace's, so it is the last resort.
		name, region, origin = cmp.Or(name, s.settings.Name.ValueString()), "", guard.OriginName
	}
	switch {
	case planned.Action == guard.ActionRemove:
		return guard.Current{}, nil
	case name != "" && !s.settings.isOtherCloud():
		_, matches, err := s.searchClusters(ctx, name, region)
		if err != nil || len(matches) == 0 {
			return guard.Current{}, err
		}
		return guard.Current{ID: matches[0].ID, Origin: origin, Status: guard.StatusLive, Cluster: matches[0]}, nil
	case stateErr != nil && s.getenv(guard.SkipSnapshotVariable) != "none":
		return guard.Current{}, clierror.New(clierror.UnsafePlan, "cannot tell whether this plan replaces a cluster").
			WithHint("No guard has recorded one, and the state cannot be read: %v.", stateErr).
			WithHint("If the state has no cluster yet, set %s=none in the environment.", guard.SkipSnapshotVariable)
	}
	return guard.Current{}, nil
}

// listUnguardedClusters returns the state's clusters that the configured one may be the replacement of.
func (s *session) listUnguardedClusters(state *tfstate.State) []tfstate.Entry {
	guards := state.ListGuards()
	clusters := slices.DeleteFunc(state.ListClusters(), func(cluster tfstate.Entry) bool {
		isDigitalOcean := strings.HasPrefix(cluster.Resource.Type, "digitalocean_")
		return isDigitalOcean == s.settings.isOtherCloud() ||
			slices.ContainsFunc(guards, func(guardEntry tfstate.Entry) bool { return isGuardOf(guardEntry, cluster) })
	})
	configured := slices.DeleteFunc(slices.Clone(clusters), func(cluster tfstate.Entry) bool {
		return !cluster.IsWithin(s.stack.Module + s.stack.Address)
	})
	// The cluster may have been renamed, or be hidden behind a local value.
	if len(configured) == 0 && (!s.stack.HasAddress() || s.hasObjects(state)) {
		return clusters
	}
	return configured
}

func (s *session) hasObjects(state *tfstate.State) bool {
	return state.HasObjects(s.stack.GuardAddress(), s.stack.Names.Alias)
}
