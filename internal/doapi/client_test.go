package doapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/digitalocean/godo"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
)

// fakeAPI responds without a network, so that tests can wait on synctest's clock.
type fakeAPI struct {
	respond func(w http.ResponseWriter, r *http.Request, call int)
	start   time.Time
	mu      sync.Mutex
	calls   []time.Duration // since start
}

func (api *fakeAPI) RoundTrip(r *http.Request) (*http.Response, error) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.calls = append(api.calls, time.Since(api.start))
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	api.respond(recorder, r, len(api.calls))
	response := recorder.Result()
	response.Request = r
	return response, nil
}

// runWithAPI runs test with a timeout of 30 seconds, and returns when each call was made.
func runWithAPI(
	t *testing.T, respond func(w http.ResponseWriter, r *http.Request, call int), test func(context.Context, *Client),
) []time.Duration {
	api := &fakeAPI{respond: respond}
	synctest.Test(t, func(t *testing.T) {
		api.start = time.Now()
		client := NewClient(apitoken.Credential{Token: "secret"}, time.Now, t.Logf)
		client.getGodo = func() *godo.Client { return godo.NewClient(&http.Client{Transport: api}) }
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		test(ctx, client)
	})
	return api.calls
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		status             int
		retryAfter         string
		kind               clierror.Kind
		calls              int
		minDelay, maxDelay time.Duration // until the last call
	}{
		{http.StatusBadGateway, "", clierror.Unavailable, 4, 875 * time.Millisecond, 1750 * time.Millisecond},
		{http.StatusTooManyRequests, "9", clierror.Unavailable, 4, 27 * time.Second, 27 * time.Second},
		{http.StatusTooManyRequests, "20", clierror.Unavailable, 2, 20 * time.Second, 20 * time.Second},
		{http.StatusTooManyRequests, "60", clierror.Unavailable, 1, 0, 0},
		{http.StatusNotImplemented, "", clierror.Unavailable, 1, 0, 0},
		{http.StatusUnauthorized, "", clierror.AccessDenied, 1, 0, 0},
		{http.StatusForbidden, "", clierror.AccessDenied, 1, 0, 0},
	} {
		var err error
		var elapsed time.Duration
		calls := runWithAPI(t, func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Retry-After", c.retryAfter)
			http.Error(w, "you sent secret", c.status)
		}, func(ctx context.Context, client *Client) {
			start := time.Now()
			_, err = client.ListClusters(ctx)
			elapsed = time.Since(start)
		})
		last := calls[len(calls)-1]
		if !clierror.HasKind(err, c.kind) || strings.Contains(err.Error(), "secret") ||
			len(calls) != c.calls || last < c.minDelay || last > c.maxDelay || elapsed != last {
			t.Errorf("%+v: called at %v, and after %s got %v", c, calls, elapsed, err)
		}
	}
}

func TestIssueTokenWhenReady_UsesAPIClock(t *testing.T) {
	var issued IssuedToken
	var err error
	calls := runWithAPI(t, func(w http.ResponseWriter, _ *http.Request, call int) {
		apiNow := time.Now().Add(5 * time.Hour).UTC()
		w.Header().Set("Date", apiNow.Format(http.TimeFormat))
		if call < 3 {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		fmt.Fprintf(w, `{"token":"t","certificate_authority_data":"Y2E=","expires_at":%q}`,
			apiNow.Add(20*time.Minute).Format(time.RFC3339))
	}, func(ctx context.Context, client *Client) {
		issued, err = client.IssueTokenWhenReady(ctx, Cluster{ID: "a"}, time.Hour)
	})
	if err != nil || issued.Lifetime != 20*time.Minute || issued.CA != "ca" ||
		!slices.Equal(calls, []time.Duration{0, PollInterval, 2 * PollInterval}) {
		t.Errorf("called at %v, got %+v, %v", calls, issued, err)
	}
}
