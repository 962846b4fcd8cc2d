package token

import (
	"time"

	"doks-auth/internal/clierror"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Observation is what a refresh learned, apart from the cluster list in its Snapshot.
type Observation struct {
	// Err is why there is no new cluster list. The snapshot then has the cached one.
	Err       error
	TeamMatch resolve.TeamMatch
	LastSeen  time.Time
}

// Action is the last step of a refresh.
type Action int

const (
	// ActionReuse serves the cached token.
	ActionReuse Action = iota + 1
	// ActionFallBack serves the cached token although the API is unavailable.
	ActionFallBack
	// ActionIssue requests a new token from the API.
	ActionIssue
	// ActionLogIn gets an ID token by single sign-on.
	ActionLogIn
	// ActionWait lists the clusters again, as the cluster is still starting.
	ActionWait
	// ActionReportResolution gives no token, for the reason in RefreshPlan.Resolution.
	ActionReportResolution
	// ActionRejectServer gives no token, as the caller's server is not the cluster.
	ActionRejectServer
	// ActionFail returns RefreshPlan.Err.
	ActionFail
)

// RefreshPlan is what to do after an observation.
type RefreshPlan struct {
	Action     Action
	Resolution resolve.Result
	Record     tokencache.Record
	Err        error
}

// PlanRefresh chooses the last step of a refresh. It does no I/O.
func PlanRefresh(
	request Request, snapshot Snapshot, observation Observation, policy Policy, now time.Time,
) RefreshPlan {
	if observation.Err != nil {
		record, resolution, isUsable := snapshot.findUsableRecord(request, now)
		plan := RefreshPlan{Action: ActionFail, Resolution: resolution, Record: record, Err: observation.Err}
		if isUsable && !policy.FailInOutage && clierror.HasKind(observation.Err, clierror.Unavailable) {
			plan.Action = ActionFallBack
		}
		return plan
	}

	resolution := resolve.ResolveCluster(snapshot.newQuery(request), resolve.Observation{
		Clusters: snapshot.List.Clusters, TeamMatch: observation.TeamMatch, LastSeen: observation.LastSeen,
	})
	if !resolution.CanAuthenticate() {
		return RefreshPlan{Action: ActionReportResolution, Resolution: resolution}
	}
	record := snapshot.getRecord(request, resolution.Cluster)
	plan := RefreshPlan{Resolution: resolution, Record: record, Err: resolution.Cluster.ValidateReady()}
	// Only the cluster's CA can show that a server with another address is a tunnel to it.
	mayBeTunnel := record.CA == "" && len(request.Server.CA) > 0
	switch {
	case plan.Err != nil && resolution.Cluster.HasFailed():
		plan.Action = ActionFail
	case plan.Err != nil:
		plan.Action = ActionWait
	case !isServerAllowed(request, record) && !mayBeTunnel:
		plan.Action = ActionRejectServer
	case isFresh(record, request.Flags.TTL, policy.RenewalLead, now):
		plan.Action = ActionReuse
	case record.Issuer != "":
		plan.Action = ActionLogIn
	default:
		plan.Action = ActionIssue
	}
	return plan
}

// givesToken reports whether the plan ends in a token, unless its execution fails.
func (p RefreshPlan) givesToken() bool {
	return p.Action == ActionReuse || p.Action == ActionIssue || p.Action == ActionLogIn
}
