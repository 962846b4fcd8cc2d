package entry

import (
	"strings"
	"time"

	"github.com/spf13/pflag"

	"doks-auth/internal/resolve"
)

// Saved is what an entry's args record about its cluster, since the exec protocol does not identify the entry.
type Saved struct {
	ID, Server string
	// RegionAndName is REGION/NAME.
	RegionAndName string
	// LastSeen is in RFC 3339. No cluster that was listed with this one was created later.
	LastSeen string
	// TeamID is empty if the API token could not read it.
	TeamID string
	// A portable entry has neither a TokenFingerprint nor a KubeconfigPath.
	TokenFingerprint, KubeconfigPath string
}

type savedFlag struct {
	name  string
	value *string
}

func (s *Saved) listFlags() []savedFlag {
	return []savedFlag{
		{"saved-id", &s.ID}, {"saved-server", &s.Server}, {"saved-as", &s.RegionAndName}, {"saved-alive", &s.LastSeen},
		{"saved-team", &s.TeamID}, {"saved-account", &s.TokenFingerprint}, {"saved-in", &s.KubeconfigPath},
	}
}

// BindFlags adds the hidden flags that set s.
func (s *Saved) BindFlags(flags *pflag.FlagSet) {
	for _, flag := range s.listFlags() {
		flags.StringVar(flag.value, flag.name, "", "")
		flags.Lookup(flag.name).Hidden = true
	}
}

func (s *Saved) formatArgs() (args []string) {
	for _, flag := range s.listFlags() {
		if *flag.value != "" {
			args = append(args, "--"+flag.name+"="+*flag.value)
		}
	}
	return args
}

// GetCluster returns the saved cluster as the resolution table takes it.
func (s *Saved) GetCluster() resolve.SavedCluster {
	region, name, _ := strings.Cut(s.RegionAndName, "/")
	lastSeen, _ := time.Parse(time.RFC3339Nano, s.LastSeen)
	return resolve.SavedCluster{
		ID: s.ID, Name: name, Region: region, LastSeen: lastSeen, TeamID: s.TeamID,
		TokenFingerprint: s.TokenFingerprint,
	}
}
