package kubeconfig

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/gofrs/flock"

	"doks-auth/internal/clierror"
)

// kubectl's lock on FILE is FILE.lock, created exclusively and then deleted. It does not record its holder.
const (
	lockSuffix = ".lock"
	// ownLockMode identifies a doks-auth lock file in the system call that creates it. kubectl's has mode 0.
	ownLockMode = 0o300

	// foreignLockTimeout limits the wait for one holder that is not known to be running.
	foreignLockTimeout = 10 * time.Second
	// totalLockTimeout limits the wait for all holders together.
	totalLockTimeout = 2 * time.Minute
	// abandonedLockAge protects the lock of a doks-auth process on another host, whose flock is not visible here.
	abandonedLockAge = 2 * time.Second
	// staleLockAge is the age at which another program's lock no longer indicates a write in progress.
	staleLockAge = time.Minute

	minPollInterval = 4 * time.Millisecond
	maxPollInterval = 100 * time.Millisecond
)

type lockState int

const (
	lockAbsent    lockState = iota
	lockRunning             // a running doks-auth process holds it
	lockAbandoned           // a killed doks-auth process left it
	lockForeign             // its holder is unknown
	lockStale               // its holder is unknown, and it is older than staleLockAge
)

var errStaleLock = errors.New("the lock file is stale")

// FindStaleLocks returns the lock files that killed writes left on the kubeconfigs at paths.
// Each makes `kubectl config` fail until it is deleted.
func FindStaleLocks(paths []string) []string {
	var stale []string
	for _, path := range paths {
		for _, lockPath := range listLockPaths(path) {
			if state, _ := inspectLock(lockPath, false); state == lockAbandoned || state == lockStale {
				stale = append(stale, lockPath)
			}
		}
	}
	return stale
}

// listLockPaths includes the lock of a symlink's target, which other programs may write by its own path.
// It returns nothing if the directory of path does not exist.
func listLockPaths(path string) []string {
	directory, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil
	}
	path = filepath.Join(directory, filepath.Base(path))
	if target, err := resolveSymlinks(path); err == nil && target != path {
		return []string{path + lockSuffix, target + lockSuffix}
	}
	return []string{path + lockSuffix}
}

// newDirectoryLock returns the flock that doks-auth processes share while they hold a lock file in directory.
// The kernel releases it when a process is killed.
func newDirectoryLock(directory string) *flock.Flock {
	return flock.New(directory, flock.SetFlag(os.O_RDONLY))
}

// inspectLock returns the state and modification time of a lock file. With removeAbandoned, it deletes an abandoned
// one, which is then absent.
func inspectLock(lockPath string, removeAbandoned bool) (lockState, time.Time) {
	info, err := os.Lstat(lockPath)
	if err != nil {
		return lockAbsent, time.Time{}
	}
	modified := info.ModTime()
	age := time.Since(modified).Abs()
	if info.Mode() == ownLockMode {
		if age < abandonedLockAge {
			return lockRunning, modified
		}
		directoryLock := newDirectoryLock(filepath.Dir(lockPath))
		defer directoryLock.Close()
		// An error means that the file system has no flock, so the holder is unknown.
		if isExclusive, err := directoryLock.TryLock(); err == nil {
			current, err := os.Lstat(lockPath)
			switch {
			case !isExclusive || err != nil || !current.ModTime().Equal(modified):
				return lockRunning, modified
			case removeAbandoned && os.Remove(lockPath) == nil:
				return lockAbsent, time.Time{}
			}
			return lockAbandoned, modified
		}
	}
	if age > staleLockAge {
		return lockStale, modified
	}
	return lockForeign, modified
}

// waitForRelease polls until lockPath is absent. The timeout restarts with each new holder, so a queue of writers
// that makes progress does not fail. It returns errStaleLock for a lock that will not be released.
func waitForRelease(ctx context.Context, lockPath string) error {
	var holderModified, holderSince time.Time
	holderCount := 0
	for interval := minPollInterval; ; interval = min(2*interval, maxPollInterval) {
		select {
		case <-ctx.Done():
		case <-time.After(interval/2 + rand.N(interval)):
		}
		state, modified := inspectLock(lockPath, true)
		if !modified.Equal(holderModified) {
			holderModified, holderSince = modified, time.Now()
			holderCount++
		}
		hasTimedOut := time.Since(holderSince) > foreignLockTimeout || ctx.Err() != nil && holderCount == 1
		switch {
		case state == lockStale || state == lockAbandoned:
			return errStaleLock
		case state == lockForeign && hasTimedOut:
			return newLockedError(lockPath)
		case ctx.Err() != nil:
			return clierror.New(clierror.Other, "timed out waiting for other processes to write the kubeconfig %s",
				strings.TrimSuffix(lockPath, lockSuffix)).WithHint("run the command again")
		case state == lockAbsent:
			return nil
		}
	}
}

// waitForWriter waits, for at most foreignLockTimeout, until no write to the kubeconfig at path is in progress.
func waitForWriter(ctx context.Context, path string) {
	ctx, cancel := context.WithTimeout(ctx, foreignLockTimeout)
	defer cancel()
	for _, lockPath := range listLockPaths(path) {
		if state, _ := inspectLock(lockPath, false); state == lockForeign || state == lockRunning {
			_ = waitForRelease(ctx, lockPath)
		}
	}
}

func newLockedError(lockPath string) error {
	return clierror.New(clierror.Other, "the kubeconfig %s is locked", strings.TrimSuffix(lockPath, lockSuffix)).
		WithHint("if no kubectl or other program is writing it, run: rm %s", shellescape.Quote(lockPath))
}

// lockSet holds kubectl's lock on a list of kubeconfig files.
type lockSet struct {
	// failures has, by kubeconfig path, the reason why a file cannot be locked, such as a read-only mount.
	// Such a file can be read but not written.
	failures map[string]error

	held      map[string]bool // lock files and directories
	releasers []func()
}

// acquireLocks locks all paths that can be locked. It holds no lock while it waits, so it cannot deadlock.
func acquireLocks(ctx context.Context, paths []string) (*lockSet, error) {
	ctx, cancel := context.WithTimeout(ctx, totalLockTimeout)
	defer cancel()
	staleLocks := map[string]bool{}
	for {
		locks := &lockSet{failures: map[string]error{}, held: map[string]bool{}}
		busyLock := locks.tryLockAll(paths, staleLocks)
		if busyLock == "" {
			return locks, nil
		}
		locks.release()
		if err := waitForRelease(ctx, busyLock); errors.Is(err, errStaleLock) {
			staleLocks[busyLock] = true
		} else if err != nil {
			return nil, err
		}
	}
}

// tryLockAll returns the path of the first lock that another process holds, or "".
func (l *lockSet) tryLockAll(paths []string, staleLocks map[string]bool) (busyLock string) {
	// These signals are ignored while locks are held, as a lock file left behind would block kubectl config.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	l.releasers = append(l.releasers, func() { signal.Stop(signals) })
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			l.failures[path] = errNotRegular
			continue
		}
		if err == nil && hasHardLinks(info) && !l.tryLockInode(path) {
			return path + lockSuffix
		}
		lockPaths := listLockPaths(path)
		if len(lockPaths) == 0 {
			l.failures[path] = fs.ErrNotExist
		}
		for _, lockPath := range lockPaths {
			switch err := l.tryCreate(lockPath); {
			case errors.Is(err, fs.ErrExist) && staleLocks[lockPath]:
				l.failures[path] = newLockedError(lockPath)
			case errors.Is(err, fs.ErrExist):
				return lockPath
			case err != nil:
				l.failures[path] = err
			}
		}
	}
	return ""
}

// tryLockInode serializes writers that use different hard links, and so different lock files.
// It returns false only if another process holds the lock.
func (l *lockSet) tryLockInode(path string) bool {
	inodeLock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	l.releasers = append(l.releasers, func() { _ = inodeLock.Close() })
	isLocked, err := inodeLock.TryLock()
	return isLocked || err != nil
}

func (l *lockSet) tryCreate(lockPath string) error {
	if l.held[lockPath] {
		return nil
	}
	if directory := filepath.Dir(lockPath); !l.held[directory] {
		// inspectLock holds this lock exclusively for a few system calls.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		directoryLock := newDirectoryLock(directory)
		_, _ = directoryLock.TryRLockContext(ctx, minPollInterval)
		l.held[directory] = true
		l.releasers = append(l.releasers, func() { _ = directoryLock.Close() })
	}
	remove, err := createLockFile(lockPath)
	if err == nil {
		l.held[lockPath] = true
		l.releasers = append(l.releasers, remove)
	}
	return err
}

func (l *lockSet) release() {
	for _, releaser := range slices.Backward(l.releasers) {
		releaser()
	}
}
