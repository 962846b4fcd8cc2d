package tokencache

import "time"

// ClockTolerance is how far the clock may step back before that counts as a jump and not as an adjustment.
const ClockTolerance = 10 * time.Second

// IsWithin reports whether a stored time is in the last period. A time in the future is not: the clock jumped.
func IsWithin(period time.Duration, stored, now time.Time) bool {
	return period > 0 && now.Sub(stored) < period && !IsInFuture(stored, now)
}

// IsInFuture reports whether the clock has jumped back since a time was stored.
func IsInFuture(stored, now time.Time) bool { return stored.After(now.Add(ClockTolerance)) }
