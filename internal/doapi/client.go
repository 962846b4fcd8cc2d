// Package doapi calls the DigitalOcean API: it lists clusters and issues their tokens.
package doapi

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/digitalocean/godo"

	"doks-auth/internal/apitoken"
)

const (
	maxResponseBytes = 16 << 20
	maxAttempts      = 4
	initialBackoff   = 250 * time.Millisecond
	// A stalled connection must leave time for another attempt.
	attemptTimeout = 12 * time.Second
	// PollInterval is the pause between requests for a cluster that is not ready.
	PollInterval = 2 * time.Second
)

// Client calls the API with one API token.
type Client struct {
	Credential apitoken.Credential

	now     func() time.Time
	logf    func(format string, args ...any)
	getGodo func() *godo.Client
}

// NewClient defers all setup to the first request, as most commands make none.
func NewClient(credential apitoken.Credential, now func() time.Time, logf func(format string, args ...any)) *Client {
	getGodo := sync.OnceValue(func() *godo.Client {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = maxParallelPages
		client := godo.NewClient(&http.Client{
			Transport: limitedTransport{transport},
			Timeout:   attemptTimeout,
			// The API never redirects, and following a redirect could send the API token to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		})
		client.BaseURL, _ = url.Parse(credential.APIURL) // validated by apitoken
		client.UserAgent = "doks-auth " + client.UserAgent
		return client
	})
	return &Client{Credential: credential, now: now, logf: logf, getGodo: getGodo}
}

// limitedTransport limits the size of response bodies.
type limitedTransport struct{ base http.RoundTripper }

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.base.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}

// get decodes a response, retrying within ctx's deadline. clockSkew is how far the API's clock is ahead of the local
// one, or nil without a Date header. godo's own types are avoided: one cluster in an unknown state fails them.
func (c *Client) get[Body any](ctx context.Context, path string) (body *Body, clockSkew *time.Duration, err error) {
	for attempt := 1; ; attempt++ {
		request, err := c.getGodo().NewRequest(ctx, http.MethodGet, path, nil)
		if err != nil {
			return nil, nil, err
		}
		request.Header.Set("Authorization", "Bearer "+c.Credential.Token)
		c.logf("GET %s", request.URL)
		body = new(Body)
		response, err := c.getGodo().Do(ctx, request, body)
		if err == nil {
			if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
				clockSkew = new(date.Sub(c.now()))
			}
			return body, clockSkew, nil
		}
		if attempt == maxAttempts || !isTransient(err) {
			return nil, nil, err
		}
		c.logf("attempt %d failed: %v", attempt, c.describeError(err, ""))
		backoff := initialBackoff << (attempt - 1)
		if !WaitBeforeRetry(ctx, max(getRetryAfter(err), backoff/2+rand.N(backoff/2))) {
			return nil, nil, err
		}
	}
}

func isTransient(err error) bool {
	if status := getStatusCode(err); status != 0 {
		return status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isTooLarge := errors.AsType[*http.MaxBytesError](err)
	return !isUntrusted && !isTooLarge
}

// WaitBeforeRetry sleeps for delay, or returns false at once if that would pass ctx's deadline.
func WaitBeforeRetry(ctx context.Context, delay time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= delay {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
