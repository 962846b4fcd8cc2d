package token

import (
	"time"

	"doks-auth/internal/process"
	"doks-auth/internal/tokencache"
)

// Some init processes reap only every few seconds.
const reapTimeout = time.Minute

// StartBackgroundIfDue calls start, at most once per backgroundInterval for each token, to run the same request in a
// detached process. That process revalidates the name, probes the token and renews it early.
func (p *Provider) StartBackgroundIfDue(request Request, result Result, start func() (pid int, err error)) {
	now, key := p.Now(), p.getClusterKey(result.Record.ClusterID, request.Flags)
	if result.isNewToken || tokencache.IsWithin(backgroundInterval, result.Record.CheckedAt, now) ||
		p.API.Credential.IsFromPipe() || !p.Cache.TryStartInterval(key, backgroundInterval, now) {
		return
	}
	lastPID, age := p.Cache.GetBackgroundPID()
	isUnreaped := process.IsZombie(lastPID)
	if isUnreaped && age > reapTimeout {
		p.Logf("skipping background revalidation, as nothing has reaped process %d", lastPID)
		return
	}
	pid, err := start()
	if err != nil {
		p.Logf("cannot start background revalidation: %v", err)
		return
	}
	p.Logf("started background revalidation")
	if !isUnreaped {
		p.Cache.PutBackgroundPID(pid)
	}
}
