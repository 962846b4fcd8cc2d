package token

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/resolve"
	"doks-auth/internal/sso"
)

// The lifetimes that a caller may request.
const (
	MinTTL     = 15 * time.Minute
	DefaultTTL = time.Hour
	MaxTTL     = 168 * time.Hour
)

// DefaultTimeout bounds a command that calls the API.
const DefaultTimeout = 30 * time.Second

// APIFlags are the flags of every command that calls the API.
type APIFlags struct {
	Source  apitoken.Source
	Region  string
	Timeout time.Duration
	Verbose bool
}

// BindFlags adds the flags that set f.
func (f *APIFlags) BindFlags(flags *pflag.FlagSet) {
	f.Source.BindFlags(flags)
	resolve.BindRegionFlag(flags, &f.Region)
	flags.DurationVar(&f.Timeout, "timeout", DefaultTimeout, "give up after this long, waits and retries included")
	flags.BoolVarP(&f.Verbose, "verbose", "v", false, "explain each decision on stderr")
}

// Flags are the flags of doks-auth token, other than APIFlags. An entry's args may hold any of both.
type Flags struct {
	ServerURL string
	TTL       time.Duration
	// Recheck is nil unless --recheck overrides the client's maximum age.
	Recheck    *time.Duration
	FollowName bool
	Refresh    bool
	Verify     bool
	NoCache    bool
	SSO        bool
	SSOPort    int
}

// BindFlags adds the flags that set f.
func (f *Flags) BindFlags(flags *pflag.FlagSet) {
	f.BindEntryFlags(flags)
	flags.Func("server", "fail unless the cluster's endpoint is `URL`", func(value string) error {
		f.ServerURL = strings.TrimSpace(value)
		if f.ServerURL == "" {
			return errors.New("it is empty")
		}
		return nil
	})
	flags.BoolVar(&f.Refresh, "refresh", false, "issue a new token even if one is cached")
	flags.BoolVar(&f.Verify, "verify", false, "probe the cluster with a cached token before using it")
	flags.BoolVar(&f.NoCache, "no-cache", false, "neither read nor write the cache")
}

// EntryFlagNames are the flags that BindEntryFlags adds.
var EntryFlagNames = []string{"ttl", "recheck", "follow", "sso", "sso-port"}

// BindEntryFlags adds the flags that the kubeconfig commands also write into an entry.
func (f *Flags) BindEntryFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&f.TTL, "ttl", DefaultTTL, "how long a new token lives, from 15m to 168h")
	flags.Var(recheckValue{&f.Recheck}, "recheck",
		"for every client, wait for a revalidation once the last is this old; 0s also fails in an API outage")
	flags.Var((*followValue)(&f.FollowName), "follow",
		"move the entry only to a confirmed `replacement`, or with name to any cluster that takes its name")
	BindSSOFlags(flags, &f.SSO, &f.SSOPort)
}

// BindSSOFlags adds the flags --sso and --sso-port.
func BindSSOFlags(flags *pflag.FlagSet, useSSO *bool, port *int) {
	flags.BoolVar(useSSO, "sso", false, "use single sign-on even if the cluster does not require it")
	flags.IntVar(port, "sso-port", sso.DefaultPort, "listen on `PORT` for the browser's redirect in single sign-on")
}

// Validate rejects values that are out of range.
func (f *Flags) Validate() error {
	switch {
	case f.TTL < MinTTL || f.TTL > MaxTTL:
		return clierror.New(clierror.InvalidInput, "--ttl %s is out of range", f.TTL).
			WithHint("pass a duration from 15m to 168h")
	case f.Recheck != nil && *f.Recheck < 0:
		return clierror.New(clierror.InvalidInput, "--recheck is negative").
			WithHint("0s revalidates the name on every call")
	case f.SSOPort < 1 || f.SSOPort > math.MaxUint16:
		return clierror.New(clierror.InvalidInput, "--sso-port %d is not a port", f.SSOPort).
			WithHint("pass a number from 1 to 65535")
	}
	return nil
}

// recheckAuto lets save undo an earlier --recheck.
const recheckAuto = "auto"

type recheckValue struct{ target **time.Duration }

func (recheckValue) Type() string { return "duration" }

func (v recheckValue) String() string {
	if *v.target == nil {
		return recheckAuto
	}
	return (*v.target).String()
}

func (v recheckValue) Set(value string) error {
	if value == recheckAuto {
		*v.target = nil
		return nil
	}
	duration, err := time.ParseDuration(value)
	*v.target = &duration
	return err
}

// followValue is true for --follow=name.
type followValue bool

func (*followValue) Type() string { return "string" }

func (v *followValue) String() string {
	if *v {
		return "name"
	}
	return "replacement"
}

func (v *followValue) Set(value string) error {
	*v = value == "name"
	if value != v.String() {
		return errors.New("it must be replacement or name")
	}
	return nil
}
