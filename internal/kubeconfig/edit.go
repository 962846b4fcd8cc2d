package kubeconfig

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

var (
	errNotRegular       = errors.New("it is not a regular file")
	errReadOnly         = errors.New("it is read-only")
	errNotOwned         = errors.New("it belongs to another user")
	errDirectoryCreated = errors.New("the directory of the kubeconfig was removed during the write")
)

// Edit takes kubectl's lock on the files, calls change on their content at that time, and writes those that it
// modified. change must use only the Config that it is passed, and must not wait for the network.
// It is called a second time if a file's directory had to be created.
//
// A file that cannot be locked, as on a read-only mount, is an error only if change modifies it.
func (c *Config) Edit(ctx context.Context, change func(*Config) error) ([]Change, error) {
	changes, err := c.editOnce(ctx, change)
	if errors.Is(err, errDirectoryCreated) {
		retried, err := c.editOnce(ctx, change)
		return append(changes, retried...), err
	}
	return changes, err
}

func (c *Config) editOnce(ctx context.Context, change func(*Config) error) ([]Change, error) {
	locks, err := acquireLocks(ctx, c.Paths())
	if err != nil {
		return nil, err
	}
	defer locks.release()
	current, err := c.reload(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, f := range current.files {
		if locks.failures[f.path] == nil {
			changes = append(changes, f.cleanUpInterruptedWrite()...)
		}
	}
	if err := change(current); err != nil {
		return changes, err
	}
	written, err := current.writeChangedFiles(locks)
	return append(changes, written...), err
}

// reload returns the files' present content. That is c itself, with no parsing, if it is unedited and up to date.
func (c *Config) reload(ctx context.Context) (*Config, error) {
	if !slices.ContainsFunc(c.files, func(f *file) bool { return f.original != nil || f.isOutdated(ctx) }) {
		return c, nil
	}
	current := newConfig()
	current.RequireOwnership, current.needsBackup = c.RequireOwnership, c.needsBackup
	for _, old := range c.files {
		f, err := old.reread(ctx)
		if err == nil {
			err = current.addFile(f)
		}
		if err != nil {
			return nil, newReadError(old.path, err)
		}
	}
	return current, nil
}

// writeChangedFiles validates and encodes every changed file before it writes any. If a write fails, it returns the
// changes to the files that were written.
func (c *Config) writeChangedFiles(locks *lockSet) ([]Change, error) {
	changed := slices.DeleteFunc(slices.Clone(c.files), func(f *file) bool { return !f.changed })
	encodings := make([]encoding, len(changed))
	for i, f := range changed {
		err := validateWritable(f.path, c.RequireOwnership, locks.failures[f.path])
		if err == nil {
			encodings[i], err = f.encode()
		}
		if err != nil {
			return nil, f.newWriteError(err)
		}
	}
	isWritten := map[string]bool{}
	for i, f := range changed {
		backupChanges, err := f.write(encodings[i].content, c.needsBackup || encodings[i].dropsComments)
		if err != nil {
			return slices.DeleteFunc(c.Changes, func(change Change) bool { return !isWritten[change.File] }),
				f.newWriteError(err)
		}
		isWritten[f.path] = true
		c.Changes = append(c.Changes, backupChanges...)
	}
	return c.Changes, nil
}

// validateWritable respects a file's mode and owner, which a rename over it would not. lockErr is the reason why the
// file is not locked, if any. If that is a missing directory, it creates it and returns errDirectoryCreated.
func validateWritable(path string, requireOwnership bool, lockErr error) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(path); err == nil || !errors.Is(lockErr, fs.ErrNotExist) {
			return lockErr
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return errDirectoryCreated
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errNotRegular
	case !fsutil.IsOwnedByCurrentUser(info) && (os.Geteuid() != 0 || requireOwnership):
		return errNotOwned
	case info.Mode().Perm()&0o200 == 0:
		return errReadOnly
	case errors.Is(lockErr, fs.ErrNotExist): // another process created the directory and the file meanwhile
		return errDirectoryCreated
	}
	return lockErr
}

func (f *file) newWriteError(err error) error {
	if _, isDescribed := errors.AsType[*clierror.Error](err); isDescribed || errors.Is(err, errDirectoryCreated) {
		return err
	}
	failure := clierror.New(clierror.Other, "cannot write the kubeconfig %s: %s", f.path, fsutil.DescribeError(err))
	isDenied := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, errNotOwned)
	switch path := shellescape.Quote(f.path); {
	case errors.Is(err, errReadOnly):
		return failure.WithHint("to allow the change, run: chmod u+w %s", path)
	case f.exists && isDenied:
		return failure.WithHint("to work from a copy, run: "+
			"install -m 600 %s ~/kubeconfig-copy && export KUBECONFIG=~/kubeconfig-copy", path)
	}
	return failure.WithHint("remove the cause, or name another file with --kubeconfig")
}
