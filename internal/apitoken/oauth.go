package apitoken

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
	"doks-auth/internal/process"
)

// doctl rotates the refresh token of an OAuth login and rewrites its config, so only doctl may renew one, and only one
// doctl at a time.
const (
	// doctl renews within two minutes of the expiry, so it is sure to renew within this margin.
	renewalMargin = 90 * time.Second
	// These files are beside doctl's config, which callers with different cache directories share.
	renewalLockSuffix    = ".doks-auth.lock"
	renewalHistorySuffix = ".doks-auth.json"
	renewalPollInterval  = 10 * time.Millisecond
)

// oauthLogin is zero unless the token comes from doctl auth login.
type oauthLogin struct {
	expiresAt time.Time
	// firstDigest is the digest of the token that this one was renewed from, through any number of renewals.
	firstDigest string
}

// renewal links a context's current token to its first. A token that doctl got by itself has no such link, since it
// may come from a login to another team.
type renewal struct {
	Context     string `json:"context"`
	Digest      string `json:"digest"`
	FirstDigest string `json:"first_digest"`
}

// IsOAuth reports whether the token comes from doctl auth login.
func (c Credential) IsOAuth() bool { return !c.oauth.expiresAt.IsZero() }

// FormatLoginCommand returns the command that logs doctl's context in again.
func (c Credential) FormatLoginCommand() string {
	if c.Source.Context == DefaultContext {
		return "doctl auth login"
	}
	return "doctl auth login " + clierror.QuoteArgs("--context="+c.Source.Context)
}

func (c Credential) isRenewalDue() bool {
	return c.IsOAuth() && time.Until(c.oauth.expiresAt) < renewalMargin
}

func (c Credential) readRenewals() (renewals []renewal) {
	content, _ := os.ReadFile(c.doctlConfigPath + renewalHistorySuffix)
	_ = json.Unmarshal(content, &renewals)
	return renewals
}

func (c Credential) withRenewalHistory() Credential {
	if !c.IsOAuth() {
		return c
	}
	digest := c.digestToken()
	c.oauth.firstDigest = digest
	for _, past := range c.readRenewals() {
		if past.Digest == digest && len(past.FirstDigest) == len(digest) {
			c.oauth.firstDigest = past.FirstDigest
		}
	}
	return c
}

// renewIfDue keeps the old token if the renewal fails. The API's response then shows whether the login has ended.
func (c Credential) renewIfDue(ctx context.Context) Credential {
	if !c.isRenewalDue() || c.RenewalError != nil {
		return c
	}
	renewed, err := c.renewWithDoctl(ctx)
	if err != nil {
		c.RenewalError = err
		return c
	}
	return renewed
}

func (c Credential) renewWithDoctl(ctx context.Context) (Credential, error) {
	configInfo, err := os.Stat(c.doctlConfigPath)
	if err != nil || c.IsFromPipe() {
		return c, errors.New("doctl could not save a new token to " + c.doctlConfigPath)
	}
	lockPath := c.doctlConfigPath + renewalLockSuffix
	lock := flock.New(lockPath)
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, renewalPollInterval); err != nil {
		return c, fmt.Errorf("cannot lock %s: %s", lockPath, fsutil.DescribeError(err))
	}
	fsutil.CopyOwner(lockPath, configInfo)

	current, err := c.reloadToken(ctx)
	if err != nil || !current.isRenewalDue() {
		return current, err
	}
	doctlErr := current.runDoctl(ctx)
	renewed, err := current.reloadToken(context.WithoutCancel(ctx))
	switch {
	case err != nil:
		return c, err
	case renewed.Token == current.Token && doctlErr != nil:
		return c, fmt.Errorf("cannot run doctl: %w", doctlErr)
	case renewed.Token == current.Token:
		return c, errors.New("doctl left the token as it was")
	}
	renewed.oauth.firstDigest = current.oauth.firstDigest
	renewed.recordRenewal()
	fsutil.CopyOwner(c.doctlConfigPath+renewalHistorySuffix, configInfo)
	return renewed, nil
}

// reloadToken returns the context's token as doctl's config has it now.
func (c Credential) reloadToken(ctx context.Context) (Credential, error) {
	config, err := readDoctlConfig(ctx, c.doctlConfigPath)
	if err != nil {
		return c, err
	}
	c.oauth = oauthLogin{expiresAt: config.oauthExpiries[c.Source.Context]}
	c, err = c.withToken(config.tokens[c.Source.Context])
	return c.withRenewalHistory(), err
}

// runDoctl runs a command that calls the API, before which doctl renews. It never kills doctl, which could lose a
// rotated refresh token.
func (c Credential) runDoctl(ctx context.Context) error {
	cmd := process.NewDetachedCommand("doctl", "account", "get", "--http-retry-max=0",
		"--config="+c.doctlConfigPath, "--context="+c.Source.Context)
	// doctl does not renew while this variable is set.
	cmd.Env = append(os.Environ(), accessTokenVariable+"=", APIURLVariable+"="+c.APIURL)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		return err
	case <-ctx.Done():
		return errors.New("it did not exit in time")
	}
}

func (c Credential) recordRenewal() {
	renewals := slices.DeleteFunc(c.readRenewals(), func(past renewal) bool { return past.Context == c.Source.Context })
	content, _ := json.Marshal(append(renewals, renewal{c.Source.Context, c.digestToken(), c.oauth.firstDigest}))
	_ = atomicwriter.WriteFile(c.doctlConfigPath+renewalHistorySuffix, content, 0o600)
}
