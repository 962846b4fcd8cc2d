package token

import (
	"context"

	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// refreshToken repeats observeClusters and PlanRefresh until it has a plan to execute.
func (p *Provider) refreshToken(
	ctx context.Context, request Request, policy Policy, decision Decision,
) (Result, error) {
	requirement := listRequirement{
		startedAt: request.StartedAt, maxAge: decision.MaxAge, timeout: decision.OutageTimeout,
	}
	var errNotReady error
	for {
		snapshot, observation := p.observeClusters(ctx, request, requirement)
		plan := PlanRefresh(request, snapshot, observation, policy, p.Now())
		switch {
		case observation.Err != nil && errNotReady != nil && ctx.Err() != nil:
			return Result{}, errNotReady
		case observation.Err == nil && !plan.givesToken() && snapshot.List.RequestedAt.Before(requirement.startedAt):
			// A shared list that is older than this process is no reason to fail.
		case plan.Action == ActionWait && doapi.WaitBeforeRetry(ctx, doapi.PollInterval):
			p.Logf("%v; retrying", plan.Err)
			errNotReady, requirement.startedAt = plan.Err, p.Now()
		default:
			return p.executePlan(ctx, request, policy, snapshot.List, plan)
		}
		requirement.maxAge = 0
	}
}

func (p *Provider) observeClusters(
	ctx context.Context, request Request, requirement listRequirement,
) (Snapshot, Observation) {
	list, err := p.getSharedClusterList(ctx, requirement)
	if err != nil {
		return p.loadSnapshot(request), Observation{Err: err}
	}
	saved, err := p.ObserveSavedCluster(request.Saved, list, func() (doapi.Team, error) {
		if err := p.PrepareCredential(ctx); err != nil {
			return doapi.Team{}, err
		}
		return p.API.GetTeam(ctx)
	})
	return p.loadRecords(request, list), Observation{Err: err, TeamMatch: saved.TeamMatch, LastSeen: saved.LastSeen}
}

// ObserveSavedCluster gathers what ResolveCluster needs. It calls getTeam only if nothing else shows the team.
func (p *Provider) ObserveSavedCluster(
	saved resolve.SavedCluster, list tokencache.ClusterList, getTeam func() (doapi.Team, error),
) (resolve.Observation, error) {
	observation := resolve.Observation{Clusters: list.Clusters}
	if _, isVisible := doapi.FindByID(list.Clusters, saved.ID); isVisible || saved.ID == "" {
		return observation, nil
	}
	observation.LastSeen = p.State.GetLastSeen(saved.ID, p.getAPITime(list))
	if saved.TokenFingerprint == list.TokenFingerprint {
		observation.TeamMatch = resolve.TeamSame
		return observation, nil
	}
	if saved.TeamID == "" {
		return observation, nil
	}
	team, err := getTeam()
	switch team.ID {
	case "":
	case saved.TeamID:
		observation.TeamMatch = resolve.TeamSame
	default:
		observation.TeamMatch = resolve.TeamDifferent
	}
	return observation, err
}
