package clusterstate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"doks-auth/internal/doapi"
)

const (
	// In format 2 the file holds the time in RFC 3339. In format 1 it is empty, and its mtime is the time.
	lastSeenSuffix = ".seen"
	lockFile       = "write.lock"
	lockTimeout    = time.Second
	// A stored time that is further ahead of the API's clock came from a wrong clock.
	futureTolerance = time.Minute
)

// GetLastSeen returns the cluster's last-seen time: no cluster that was listed with it was created later.
// It is zero if the cluster was never seen, or if the stored time is in the future of apiNow.
func (s Store) GetLastSeen(clusterID string, apiNow time.Time) time.Time {
	lastSeen, _ := s.readLastSeen(clusterID, apiNow)
	return lastSeen
}

func (s Store) readLastSeen(clusterID string, apiNow time.Time) (lastSeen time.Time, isFormat2 bool) {
	path := s.getPath(clusterID, lastSeenSuffix)
	content, err := os.ReadFile(path)
	if err != nil {
		return time.Time{}, false
	}
	lastSeen, err = time.Parse(time.RFC3339Nano, strings.TrimSpace(string(content)))
	isFormat2 = err == nil
	if !isFormat2 {
		if info, err := os.Stat(path); err == nil {
			lastSeen = info.ModTime()
		}
	}
	if lastSeen.After(apiNow.Add(futureTolerance)) {
		return time.Time{}, false
	}
	return lastSeen, isFormat2
}

// RecordLastSeen records that the clusters were listed together. It stores the newest creation time and not the time
// of day, so the files change only when the team gets a new cluster.
func (s Store) RecordLastSeen(ctx context.Context, clusters []doapi.Cluster, apiNow time.Time) error {
	newest := doapi.FindNewestCreationTime(clusters)
	isOutdated := func(cluster doapi.Cluster) bool {
		lastSeen, isFormat2 := s.readLastSeen(cluster.ID, apiNow)
		return !isFormat2 || lastSeen.Before(newest)
	}
	if s.Directory == "" || newest.IsZero() || !slices.ContainsFunc(clusters, isOutdated) {
		return nil
	}
	if err := os.MkdirAll(s.Directory, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(s.Directory, lockFile))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	// A reader that finds a file half written falls back to its mtime, which is later and therefore safe.
	content := []byte(newest.UTC().Format(time.RFC3339Nano) + "\n")
	var err error
	for _, cluster := range clusters {
		if isOutdated(cluster) {
			err = errors.Join(err, os.WriteFile(s.getPath(cluster.ID, lastSeenSuffix), content, 0o600))
		}
	}
	return err
}
