package token

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"doks-auth/internal/doapi"
	"doks-auth/internal/tokencache"
)

func drawDuration(t *rapid.T, label string, minimum, maximum time.Duration) time.Duration {
	return time.Duration(rapid.Int64Range(int64(minimum), int64(maximum)).Draw(t, label))
}

// However the local clock is set or jumps, a token that is fresh after a revalidation lives as long as it reports.
func TestCorrectExpiry_FreshTokenOutlivesItsReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ttl := drawDuration(t, "ttl", MinTTL, MaxTTL).Truncate(time.Second)
		localNow := now.Add(drawDuration(t, "clock error", -48*time.Hour, 48*time.Hour))
		issued := doapi.IssuedToken{Token: "token", ExpiresAt: now.Add(ttl), Lifetime: ttl}
		record := withIssuedToken(tokencache.Record{}, issued, ttl, localNow)
		if !isFresh(record, ttl, 0, localNow) {
			t.Fatal("a new token is not fresh")
		}

		elapsed := drawDuration(t, "elapsed", 0, 2*ttl)
		localNow = localNow.Add(elapsed + drawDuration(t, "jump", -48*time.Hour, 48*time.Hour))
		list := tokencache.ClusterList{RequestedAt: localNow, ClockSkew: new(now.Add(elapsed).Sub(localNow))}
		record = correctExpiry(record, list, localNow)
		reported, remaining := GetReportedExpiry(record).Sub(localNow), ttl-elapsed
		if isFresh(record, ttl, 0, localNow) && (reported >= remaining || reported <= 5*time.Minute) {
			t.Fatalf("reports %s with %s remaining", reported, remaining)
		}
		if !isFresh(record, ttl, 0, localNow) && remaining > ttl/2 {
			t.Fatalf("renews with %s of %s remaining", remaining, ttl)
		}
	})
}
