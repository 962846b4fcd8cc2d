package reconcile

import (
	"context"
	"fmt"

	"doks-auth/internal/doapi"
	"doks-auth/internal/resolve"
)

// maxParallelIssues keeps a hundred clusters within the default timeout.
const maxParallelIssues = 8

// memo holds lookups by key. Only the command's own goroutine uses it.
type memo[T any] map[string]*future[T]

type future[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// startLookup runs work in a goroutine, unless the memo has the key or the reconciler is offline.
func (r *Reconciler) startLookup[T any](m *memo[T], key string, work func() (T, error)) {
	if (*m)[key] != nil || r.isOffline {
		return
	}
	if *m == nil {
		*m = memo[T]{}
	}
	result := &future[T]{done: make(chan struct{})}
	(*m)[key] = result
	go func() {
		defer close(result.done)
		result.value, result.err = work()
	}()
}

// lookUp returns the result of work, which runs at most once for each key.
func (r *Reconciler) lookUp[T any](m *memo[T], key string, work func() (T, error)) (T, error) {
	r.startLookup(m, key, work)
	result := (*m)[key]
	if r.isOffline && !result.isDone() {
		r.needsNetwork = true
		return *new(T), errNeedsNetwork
	}
	<-result.done
	return result.value, result.err
}

func (f *future[T]) isDone() bool {
	if f == nil {
		return false
	}
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (r *Reconciler) getTeam(ctx context.Context, session Session) (doapi.Team, error) {
	return r.lookUp(&r.teams, session.key, func() (doapi.Team, error) { return session.Provider.API.GetTeam(ctx) })
}

func (r *Reconciler) waitUntilReady(
	ctx context.Context, session Session, selector resolve.Selector,
) (doapi.Cluster, error) {
	return r.lookUp(&r.readyClusters, fmt.Sprint(session.key, selector), func() (doapi.Cluster, error) {
		cluster, _, err := session.Provider.WaitUntilReady(ctx, selector, session.List)
		return cluster, err
	})
}

// fetchCAs gives a CA to each update that sets a server, in parallel. An update that gets none becomes an error.
func (r *Reconciler) fetchCAs(ctx context.Context, plan *Plan, onError func(Update, error)) {
	semaphore := make(chan struct{}, maxParallelIssues)
	newLookup := func(update Update) (key string, work func() (string, error)) {
		flags, provider := update.Entry.Flags, update.session.Provider
		return fmt.Sprint(update.session.key, update.Cluster.ID, flags.TTL), func() (string, error) {
			semaphore <- struct{}{}
			defer func() { <-semaphore }()
			if update.move == 0 {
				// The user is saving or repairing, perhaps because the cached token was revoked.
				provider.RequestProbe(update.Cluster.ID, flags)
			}
			return provider.GetClusterCA(ctx, update.Cluster, update.session.List, flags.TTL)
		}
	}
	needsCA := func(update Update) bool { return update.setsServer && update.ca == "" }
	for _, update := range plan.Updates {
		if needsCA(update) {
			key, work := newLookup(update)
			r.startLookup(&r.clusterCAs, key, work)
		}
	}
	var completed []Update
	for _, update := range plan.Updates {
		var err error
		if needsCA(update) {
			key, work := newLookup(update)
			update.ca, err = r.lookUp(&r.clusterCAs, key, work)
		}
		if err != nil {
			onError(update, err)
		} else {
			completed = append(completed, update)
		}
	}
	plan.Updates = completed
}
