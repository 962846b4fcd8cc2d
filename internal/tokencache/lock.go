package tokencache

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockSuffix       = ".lock"
	lockPollInterval = 5 * time.Millisecond
	// Every change to a token record or a cluster list holds this lock, and does no network I/O meanwhile.
	writeLockKey     Key = "write"
	writeLockTimeout     = time.Second
)

// Lock acquires the lock of key, which the system releases if its holder dies. It waits for at most timeout, and half
// of the time that ctx has left. isObsolete, if not nil, ends the wait early. isBusy is true if another process still
// holds the lock.
func (c Cache) Lock(
	ctx context.Context, key Key, timeout time.Duration, isObsolete func() bool,
) (unlock func(), isBusy bool) {
	if c.ensureDirectory() != nil {
		return func() {}, false
	}
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	lock := flock.New(c.getPath(key, lockSuffix))
	unlock = func() { _ = lock.Close() }
	for attempt, start := 0, time.Now(); ; attempt++ {
		if isLocked, err := lock.TryLock(); isLocked || err != nil {
			return unlock, false
		}
		if time.Since(start) >= timeout || isObsolete != nil && isObsolete() {
			return unlock, true
		}
		if attempt == 0 && key != writeLockKey {
			c.Logf("waiting for the lock %s, which another process holds", key)
		}
		time.Sleep(lockPollInterval)
	}
}

// withWriteLock runs a read-modify-write cycle, so that no concurrent one can bring back what it removed.
func (c Cache) withWriteLock(modify func() error) error {
	unlock, isBusy := c.Lock(context.Background(), writeLockKey, writeLockTimeout, nil)
	defer unlock()
	if isBusy {
		return errors.New("another process holds " + c.getPath(writeLockKey, lockSuffix))
	}
	return modify()
}

// TryStartInterval returns true at most once per interval for key, using the mtime of its lock file as the last start
// time. It returns false if another process holds the lock.
func (c Cache) TryStartInterval(key Key, interval time.Duration, now time.Time) bool {
	path := c.getPath(key, lockSuffix)
	isRunning := func() bool {
		info, err := os.Stat(path)
		return err == nil && IsWithin(interval, info.ModTime(), now)
	}
	if isRunning() || c.ensureDirectory() != nil {
		return false
	}
	_, statErr := os.Stat(path)
	unlock, isBusy := c.Lock(context.Background(), key, 0, nil)
	defer unlock()
	return !isBusy && (statErr != nil || !isRunning()) && os.Chtimes(path, now, now) == nil
}
