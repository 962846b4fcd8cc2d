package entry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/doapi"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
)

// UserSuffix follows FormatDoctlName's result in the name of a user.
const UserSuffix = "-admin"

// FormatDoctlName returns doctl's name for a context and its cluster.
func FormatDoctlName(cluster doapi.Cluster) string {
	return "do-" + cluster.Region + "-" + cluster.Name
}

// ParseDoctlName returns the cluster's region and name from a user's or a cluster's name that has doctl's form.
func ParseDoctlName(userName string, clusterNames []string) resolve.Selector {
	for _, name := range append([]string{strings.TrimSuffix(userName, UserSuffix)}, clusterNames...) {
		if parts := strings.SplitN(name, "-", 3); len(parts) == 3 && parts[0] == "do" {
			return resolve.Selector{Name: parts[2], Region: parts[1]}
		}
	}
	return resolve.Selector{}
}

// ParseDoctl reads a user that doctl wrote: one that runs it, or one with a static token, which has no cluster ID.
func ParseDoctl(userName string, user kubeconfig.User, clusterNames []string) (Entry, bool) {
	e := Entry{Kind: KindDoctl, Env: user.Exec.Env}
	// The command is however doctl was invoked, so only the args identify it.
	verb, args := []string{"kubernetes", "cluster", "kubeconfig", "exec-credential"}, user.Exec.Args
	switch {
	case len(args) >= len(verb) && slices.Equal(args[:len(verb)], verb):
		e.parseDoctlArgs(args[len(verb):])
	case user.Exec.Command != "" || !strings.HasPrefix(userName, "do-") || !strings.HasSuffix(userName, UserSuffix),
		!apitoken.LooksLikeToken(user.Token): // such as a service account's
		return Entry{}, false
	}
	e.Selector = ParseDoctlName(userName, clusterNames)
	e.Selector.Name = cmp.Or(e.Selector.Name, e.Saved.ID, userName)
	return e, true
}

func (e *Entry) parseDoctlArgs(args []string) {
	flags := newSilentFlagSet()
	flags.String("version", "", "")
	flags.String("sso-client-id", "", "")
	context := flags.String("context", "", "")
	issuer := flags.String("sso-issuer-url", "", "")
	port := flags.Int("sso-local-server-port", 0, "")
	if flags.Parse(args) != nil || flags.NArg() != 1 {
		e.UnsupportedReason = "it passes doctl flags that cannot be carried over"
		return
	}
	e.Saved.ID, e.Source.Context = flags.Arg(0), strings.ToLower(*context)
	if *issuer != "" {
		e.flagArgs = append(e.flagArgs, "--sso")
	}
	if *port != 0 {
		e.flagArgs = append(e.flagArgs, fmt.Sprint("--sso-port=", *port))
	}
}
