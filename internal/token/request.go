package token

import (
	"time"

	"doks-auth/internal/apiserver"
	"doks-auth/internal/resolve"
	"doks-auth/internal/tokencache"
)

// Request is one call for a token. No stage of the pipeline changes it.
type Request struct {
	// Selector has no name if Server alone selects the cluster.
	Selector resolve.Selector
	// Saved is zero unless a kubeconfig entry makes the call.
	Saved  resolve.SavedCluster
	Server apiserver.Server
	Flags  Flags
	Client Client
	// StartedAt is when this process started.
	StartedAt time.Time
	// Interaction is zero if no browser may open.
	Interaction Interaction
	// IsBackground marks the detached process that revalidates after a cache hit.
	IsBackground bool

	// rejectedToken is set for the retry after a 401.
	rejectedToken string
}

// Interaction is the means to prompt the user for a browser login.
type Interaction struct {
	Getenv     func(string) string
	Notify     func(format string, args ...any)
	IsTerminal bool
	// ExtendTimeout lets a login outlast the context's deadline.
	ExtendTimeout bool
}

// Result is a token or, for a kubeconfig entry that cannot have one, the reason.
type Result struct {
	// Record has no Token if the entry must move or be repaired, for the reason in Resolution.
	Record     tokencache.Record
	Resolution resolve.Result
	// ClusterList is set if this call revalidated the name.
	ClusterList *tokencache.ClusterList
	// Outage is the API's error if the token is served although its revalidation failed.
	Outage error

	isNewToken bool
}

// hasName reports whether the selector could pass to another cluster, as an ID or a server cannot.
func (r Request) hasName() bool { return r.Selector.Name != "" && !r.Selector.IsID() }
