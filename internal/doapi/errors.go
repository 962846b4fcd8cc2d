package doapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/digitalocean/godo"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

const (
	readScope   = "kubernetes:read"
	accessScope = "kubernetes:access_cluster, with kubernetes:read, regions:read, sizes:read and actions:read"
)

func getStatusCode(err error) int {
	if errorResponse, ok := errors.AsType[*godo.ErrorResponse](err); ok {
		return errorResponse.Response.StatusCode
	}
	return 0
}

// getRetryAfter returns the delay that the API requested, measured on its own clock.
func getRetryAfter(err error) time.Duration {
	errorResponse, ok := errors.AsType[*godo.ErrorResponse](err)
	if !ok {
		return 0
	}
	header := errorResponse.Response.Header
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return 0
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return until.Sub(date)
	}
	// The hourly limit sends no Retry-After.
	reset, err := strconv.ParseInt(header.Get("Ratelimit-Reset"), 10, 64)
	if err == nil && header.Get("Ratelimit-Remaining") == "0" {
		return time.Unix(reset, 0).Sub(date)
	}
	return 0
}

// describeError describes the error of a request that needs the given scope.
func (c *Client) describeError(err error, scope string) error {
	api := "the DigitalOcean API at " + c.Credential.APIURL
	switch status := getStatusCode(err); {
	case status == http.StatusUnauthorized && c.Credential.RenewalError != nil:
		return clierror.New(clierror.AccessDenied, "the API token from %s has expired, and was not renewed: %v",
			c.Credential.Origin, c.Credential.RenewalError).
			WithHint("put doctl on PATH and, if its login has ended, run: %s", c.Credential.FormatLoginCommand())
	case status == http.StatusUnauthorized && c.Credential.IsOAuth():
		return clierror.New(clierror.AccessDenied, "DigitalOcean rejected the API token from %s (401)",
			c.Credential.Origin).
			WithHint("its login has ended; run: %s", c.Credential.FormatLoginCommand())
	case status == http.StatusUnauthorized:
		return clierror.New(clierror.AccessDenied, "DigitalOcean rejected the API token from %s (401)",
			c.Credential.Origin).
			WithHint("it is expired, revoked or mistyped; create a new one under API in the control panel")
	case status == http.StatusForbidden:
		return clierror.New(clierror.AccessDenied, "the API token from %s is not allowed to do this (%s)",
			c.Credential.Origin, c.summarizeResponse(err)).
			WithHint("it needs the scope %s", scope)
	case status == http.StatusTooManyRequests:
		wait := "a minute"
		if after := getRetryAfter(err); after > 0 {
			wait = after.String()
		}
		return clierror.New(clierror.Unavailable, "DigitalOcean is rate-limiting the API token from %s (429)",
			c.Credential.Origin).
			WithHint("try again in %s", wait)
	case status != 0:
		return c.newUnavailableError("%s responded with %s", api, c.summarizeResponse(err))
	case errors.Is(err, context.DeadlineExceeded):
		return clierror.New(clierror.Unavailable, "%s did not respond in time", api).
			WithHint("check the network and HTTPS_PROXY, or raise --timeout")
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return clierror.New(clierror.Unavailable, "cannot reach %s: %s", api, c.sanitizeText(network.Err.Error())).
			WithHint("check the network, HTTPS_PROXY and DIGITALOCEAN_API_URL")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return c.newUnavailableError("%s responded with something other than JSON", api)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fsutil.SizeLimitError(maxResponseBytes)
	}
	return c.newUnavailableError("cannot read the response of %s: %s", api, c.sanitizeText(err.Error()))
}

func (c *Client) newUnavailableError(format string, args ...any) error {
	return clierror.New(clierror.Unavailable, format, args...).
		WithHint("try again later; if it lasts, check DigitalOcean's status page, HTTPS_PROXY and DIGITALOCEAN_API_URL")
}

func (c *Client) summarizeResponse(err error) string {
	errorResponse, _ := errors.AsType[*godo.ErrorResponse](err)
	status := errorResponse.Response.StatusCode
	switch {
	case status < 400:
		return fmt.Sprintf("%d, a redirect, which is never followed", status)
	case strings.HasPrefix(strings.TrimSpace(errorResponse.Message), "<"):
		return fmt.Sprintf("%d with an HTML page", status)
	case errorResponse.Message == "":
		return strconv.Itoa(status)
	}
	return fmt.Sprintf("%d: %s", status, c.sanitizeText(errorResponse.Message))
}

// sanitizeText shortens a server's text to one line. A proxy's error page may echo the request's headers.
func (c *Client) sanitizeText(text string) string {
	text = fmt.Sprintf("%.200s", strings.ReplaceAll(text, c.Credential.Token, "[redacted]"))
	return strings.Join(strings.Fields(text), " ")
}
