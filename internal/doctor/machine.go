package doctor

import (
	"context"
	"strings"
	"time"

	"doks-auth/internal/clierror"
)

const maxClockSkew = 5 * time.Minute

func (r *Runner) checkClock(context.Context) CheckResult {
	if r.session.List.ClockSkew == nil {
		return newResult(StatusSkipped, "needs the API's time")
	}
	skew := r.session.List.ClockSkew.Abs().Round(time.Second)
	if skew > maxClockSkew {
		return newFailure(clierror.New(clierror.Other, "it differs from DigitalOcean's by %s", skew).
			WithHint("set the clock; tokens work regardless, but a new cluster's certificate may not"))
	}
	return newResult(StatusOK, "agrees with DigitalOcean's")
}

func (r *Runner) checkCache(context.Context) CheckResult {
	if err := r.Cache.Verify(); err != nil {
		return newFailure(clierror.New(clierror.Other, "it stores nothing, so every command issues a token: %v", err).
			WithHint("set HOME or XDG_CACHE_HOME to a directory that you own"))
	}
	return newResult(StatusOK, "%s is private and writable", r.Cache.Directory)
}

func (r *Runner) checkLastFailure(context.Context) CheckResult {
	last, ok := r.Cache.GetLastFailure()
	if !ok {
		return newResult(StatusOK, "none is recorded")
	}
	return newResult(StatusNote, "%s ago, %s gave exit code %d: %s",
		r.Now().Sub(last.At).Round(time.Second), last.Command, last.ExitCode, strings.Join(last.Lines, "; "))
}
