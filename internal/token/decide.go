package token

import (
	"time"

	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Decision is whether the cache alone can serve a request.
type Decision struct {
	// Reason is why the API is needed. It is empty for a cache hit.
	Reason string
	// Record and Resolution are set if there is an unexpired token, which an outage can fall back on.
	Record     tokencache.Record
	Resolution resolve.Result
	// OutageTimeout is how long to wait for the API before falling back. Zero means the whole --timeout.
	OutageTimeout time.Duration
	// MaxAge is the oldest cluster list that the refresh may use in place of a new request.
	MaxAge time.Duration
}

// Decide chooses between a cache hit and a refresh. It does no I/O.
func Decide(request Request, snapshot Snapshot, policy Policy, now time.Time) Decision {
	record, resolution, isUsable := snapshot.findUsableRecord(request, now)
	if !isUsable {
		return Decision{Reason: "no cached token matches the request", MaxAge: policy.IssueMaxAge}
	}

	decision := Decision{Record: record, Resolution: resolution, MaxAge: policy.MaxAge}
	isNameValid := !snapshot.List.IsStale && isRecent(snapshot.List.RequestedAt, policy.MaxAge, request.StartedAt, now)
	switch {
	case !isFresh(record, request.Flags.TTL, policy.RenewalLead, now):
		decision.Reason, decision.MaxAge = "the cached token is due for renewal", policy.IssueMaxAge
	case !isNameValid:
		decision.Reason = "the name is due for revalidation"
	default:
		return decision
	}

	switch {
	case policy.FailInOutage || policy.IsBackground:
	case policy.MayWrite && !isNameValid:
		decision.OutageTimeout = writeOutageTimeout
	case tokencache.IsWithin(outagePause, record.OutageAt, now):
		decision.Reason = ""
	default:
		decision.OutageTimeout = readOutageTimeout
	}
	return decision
}
