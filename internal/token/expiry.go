package token

import (
	"time"

	"doks-auth/internal/tokencache"
)

const (
	// Python's client reruns the plugin before every request once a token has 5 minutes left.
	minRemainingLifetime = 6 * time.Minute
	// Clients use a token up to the very instant that is reported.
	expiryMargin = 30 * time.Second
)

// GetReportedExpiry returns when a client should stop using the record's token.
func GetReportedExpiry(record tokencache.Record) time.Time {
	if record.Issuer != "" {
		// An ID token may live only a minute.
		return record.Expiry.Add(-min(expiryMargin, getGrantedLifetime(record)/4))
	}
	return record.Expiry.Add(-expiryMargin)
}

func getGrantedLifetime(record tokencache.Record) time.Duration {
	return time.Duration(record.GrantedSeconds) * time.Second
}

func isUnexpired(record tokencache.Record, now time.Time) bool {
	return record.Token != "" && now.Before(GetReportedExpiry(record))
}

// isFresh reports whether the token suits a caller that requests ttl, with no renewal due now or within lead.
func isFresh(record tokencache.Record, ttl, lead time.Duration, now time.Time) bool {
	if !isUnexpired(record, now) {
		return false
	}
	remaining, halfLifetime := record.Expiry.Sub(now), getGrantedLifetime(record)/2
	if record.Issuer != "" {
		// Only a refresh token can renew an ID token without the user.
		return !record.IsRefreshable || remaining >= min(minRemainingLifetime+lead, halfLifetime)
	}
	required := max(ttl/6, minRemainingLifetime) + lead
	if record.RequestedSeconds >= int64(ttl.Seconds()) {
		// If the API grants less than is requested, issuing again gains nothing.
		required = min(required, halfLifetime)
	}
	return remaining >= required && remaining <= ttl+tokencache.ClockTolerance
}

// correctExpiry allows for a jump of the local clock since the token was issued. If the list cannot show the token's
// age after a jump back, the token is dropped.
func correctExpiry(record tokencache.Record, list tokencache.ClusterList, now time.Time) tokencache.Record {
	switch {
	case tokencache.IsInFuture(list.RequestedAt, now):
		record.Token = ""
	case list.ClockSkew != nil && !record.APIExpiry.IsZero():
		// The Date header has whole seconds, so a small difference is only rounding.
		expiry := record.APIExpiry.Add(-*list.ClockSkew)
		if expiry.Sub(record.Expiry).Abs() > tokencache.ClockTolerance {
			record.Expiry = expiry
		}
	case tokencache.IsInFuture(record.CheckedAt, now):
		record.Token = ""
	}
	return record
}
