// Package clusterstate stores what must outlive the token cache: each cluster's last-seen time, and notices.
package clusterstate

import (
	"os"
	"path/filepath"
	"uuid"
)

// A notice file is renamed once its notice has been shown.
const noticeSuffix, shownSuffix = ".notice", ".shown"

// Store is a directory of files named by cluster ID. With no Directory it stores nothing.
type Store struct {
	Directory string
}

// getPath returns "", which every file operation rejects, if there is no directory or clusterID is not a UUID.
func (s Store) getPath(clusterID, suffix string) string {
	if _, err := uuid.Parse(clusterID); err != nil || s.Directory == "" {
		return ""
	}
	return filepath.Join(s.Directory, clusterID+suffix)
}

// QueueNotice leaves text for the next terminal that authenticates to the cluster, unless it was the last one shown.
func (s Store) QueueNotice(clusterID, text string) {
	if shown, _ := os.ReadFile(s.getPath(clusterID, shownSuffix)); string(shown) != text {
		_ = os.WriteFile(s.getPath(clusterID, noticeSuffix), []byte(text), 0o600)
	}
}

// DequeueNotice returns the queued notice to exactly one caller, and "" to any other.
func (s Store) DequeueNotice(clusterID string) string {
	shownPath := s.getPath(clusterID, shownSuffix)
	if os.Rename(s.getPath(clusterID, noticeSuffix), shownPath) != nil {
		return ""
	}
	text, _ := os.ReadFile(shownPath)
	return string(text)
}
