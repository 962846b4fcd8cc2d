package token

import (
	"math"
	"time"
)

const (
	readerMaxAge      = 5 * time.Minute
	otherClientMaxAge = 5 * time.Second
	unlimitedAge      = time.Duration(math.MaxInt64)
	// backgroundInterval is how often a cached token is revalidated in the background, while it is in use.
	backgroundInterval = 30 * time.Second

	// A caller with an unexpired token waits this long for the API. It waits longer if it may write to an old name.
	writeOutageTimeout = 10 * time.Second
	readOutageTimeout  = 1800 * time.Millisecond
	// After an outage, callers that would wait only readOutageTimeout do not call the API for this long.
	outagePause = time.Minute
)

// Policy is all that differs between clients, and between foreground and background.
type Policy struct {
	// MaxAge is how long before Request.StartedAt the request for the cluster list may have started.
	MaxAge time.Duration
	// IssueMaxAge is the same for a list from which a token is issued.
	IssueMaxAge time.Duration
	// MayWrite is false if serving an outdated name can cause no write.
	MayWrite bool
	// FailInOutage forbids serving a cached token when the API is unavailable.
	FailInOutage bool
	// IsBackground means that nobody waits, so the API gets the whole --timeout.
	IsBackground bool
	// RenewalLead is how long before it is due a token is renewed.
	RenewalLead time.Duration
}

// NewPolicy returns the policy for a request.
func NewPolicy(request Request) Policy {
	if request.IsBackground {
		return Policy{
			MaxAge: backgroundInterval, IssueMaxAge: backgroundInterval,
			IsBackground: true, RenewalLead: min(request.Flags.TTL/12, readerMaxAge),
		}
	}
	policy := Policy{MayWrite: request.Client.Kind != ClientReader}
	switch {
	case request.Flags.Refresh:
		policy.FailInOutage = true
	case request.Flags.Recheck != nil:
		policy.MaxAge = *request.Flags.Recheck
		policy.FailInOutage = policy.MaxAge == 0
	case !request.hasName():
		policy.MaxAge = unlimitedAge
	case request.Client.Kind == ClientReader:
		policy.MaxAge = readerMaxAge
	case request.Client.Kind == ClientOther:
		policy.MaxAge = otherClientMaxAge
	}
	return policy
}

// isRecent reports whether requestedAt is at most maxAge before startedAt. A time after now means a clock jump.
func isRecent(requestedAt time.Time, maxAge time.Duration, startedAt, now time.Time) bool {
	return !requestedAt.IsZero() && startedAt.Sub(requestedAt) <= maxAge && !requestedAt.After(now)
}
