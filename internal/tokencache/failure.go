package tokencache

import (
	"strconv"
	"time"

	"doks-auth/internal/clierror"
)

const (
	lastFailureKey Key = "last-failure"
	// Client failures are indexed by process ID, so that their number is bounded.
	clientFailureSlotCount = 64
	clientFailureTTL       = 3 * time.Second
)

// Failure is the last failed command. doctor shows it, because Terraform shows only a plugin's exit code.
type Failure struct {
	At       time.Time `json:"at"`
	Command  string    `json:"command"`
	ExitCode int       `json:"exit_code"`
	Lines    []string  `json:"lines"`
}

// PutLastFailure replaces the last failure, which must hold no secret.
func (c Cache) PutLastFailure(failure Failure) {
	if err := c.writeJSON(lastFailureKey, "", failure); err != nil {
		c.Logf("cannot record the failure: %v", err)
	}
}

// GetLastFailure returns what PutLastFailure stored.
func (c Cache) GetLastFailure() (failure Failure, found bool) {
	failure, err := c.readJSON[Failure](lastFailureKey, "")
	return failure, err == nil
}

// clientFailure is the error that one client process got for one request.
type clientFailure struct {
	ClientPID int             `json:"pid"`
	Request   Key             `json:"request"`
	At        time.Time       `json:"at"`
	Error     *clierror.Error `json:"error"`
}

func getFailureSuffix(clientPID int) string {
	return "." + strconv.Itoa(clientPID%clientFailureSlotCount)
}

// PutClientFailure caches an error for a few seconds, as kubectl reruns a failing plugin five times.
func (c Cache) PutClientFailure(clientPID int, request Key, failure *clierror.Error, now time.Time) {
	_ = c.writeJSON(lastFailureKey, getFailureSuffix(clientPID), clientFailure{clientPID, request, now, failure})
}

// GetClientFailure returns the error that the same process has just got for the same request, or nil.
func (c Cache) GetClientFailure(clientPID int, request Key, now time.Time) error {
	stored, _ := c.readJSON[clientFailure](lastFailureKey, getFailureSuffix(clientPID))
	if stored.Error == nil || stored.ClientPID != clientPID || stored.Request != request ||
		!IsWithin(clientFailureTTL, stored.At, now) {
		return nil
	}
	return stored.Error
}
