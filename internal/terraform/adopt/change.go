package adopt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

// Change replaces or creates one file.
type Change struct {
	// Path is relative to the root module.
	Path string
	// Before is nil if the file does not exist.
	Before, After []byte
	IsExecutable  bool
}

// NewChange reads the current content of the file at path, and returns the change that gives it content.
func NewChange(ctx context.Context, rootPath, path string, content []byte) (Change, error) {
	before, err := fsutil.ReadFile(ctx, resolvePath(rootPath, path), maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Change{}, newReadError(path, err)
	}
	return Change{Path: path, Before: before, After: content}, nil
}

// FormatDiff returns a unified diff of the changes, with DigitalOcean tokens redacted.
func FormatDiff(changes []Change) string {
	var text []byte
	for _, c := range changes {
		oldName, newName := "a/"+filepath.ToSlash(c.Path), "b/"+filepath.ToSlash(c.Path)
		if c.Before == nil {
			oldName = "/dev/null"
		}
		// The first line repeats the names.
		_, hunks, _ := bytes.Cut(diff.Diff(oldName, c.Before, newName, c.After), []byte("\n"))
		text = append(text, hunks...)
	}
	return apitoken.Redact(string(text))
}

// transaction replaces several files, and can undo what it has done.
type transaction struct {
	rootPath  string
	undoSteps []func() error
	// rename is os.Rename, except in tests.
	rename func(oldPath, newPath string) error
}

// WriteChanges applies all the changes, or none.
func WriteChanges(rootPath string, changes []Change) error {
	t := &transaction{rootPath: rootPath, rename: os.Rename}
	return t.run(changes)
}

func (t *transaction) run(changes []Change) error {
	path, err := t.apply(changes)
	if err == nil {
		return nil
	}
	failure := clierror.New(clierror.Other, "cannot write %s: %s", path, fsutil.DescribeError(err))
	var undoErrors []error
	for _, undo := range slices.Backward(t.undoSteps) {
		if err := undo(); !errors.Is(err, fs.ErrNotExist) {
			undoErrors = append(undoErrors, err)
		}
	}
	if err := errors.Join(undoErrors...); err != nil {
		return failure.WithHint("the rollback also failed, so restore the files from version control: %v", err)
	}
	return failure.WithHint("no file was changed")
}

// apply stages every file before it renames any, so that a full disk or a read-only directory changes nothing.
func (t *transaction) apply(changes []Change) (failedPath string, err error) {
	targets, staged := make([]string, len(changes)), make([]string, len(changes))
	for i, c := range changes {
		targets[i] = resolvePath(t.rootPath, c.Path)
		if resolved, err := filepath.EvalSymlinks(targets[i]); err == nil {
			targets[i] = resolved
		}
		staged[i], err = t.stage(targets[i], c)
		if err != nil {
			return c.Path, err
		}
	}
	for i, c := range changes {
		if err := t.rename(staged[i], targets[i]); err != nil {
			return c.Path, err
		}
		t.undoSteps = append(t.undoSteps, func() error {
			if c.Before == nil {
				return os.Remove(targets[i])
			}
			return os.WriteFile(targets[i], c.Before, 0)
		})
	}
	return "", nil
}

// stage writes c.After to a temporary file beside target. Terraform ignores its name, which starts with a dot.
func (t *transaction) stage(target string, c Change) (string, error) {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return "", errors.New("it is read-only")
	}
	if c.IsExecutable {
		mode |= 0o111
	}
	if current, _ := os.ReadFile(target); !bytes.Equal(current, c.Before) {
		return "", errors.New("another process changed it")
	}
	if err := t.createDirectory(filepath.Dir(target)); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(target), fmt.Sprintf(".%s.*", filepath.Base(target)))
	if err != nil {
		return "", err
	}
	t.undoSteps = append(t.undoSteps, func() error { return os.Remove(file.Name()) })
	_, err = file.Write(c.After)
	return file.Name(), cmp.Or(err, file.Chmod(mode), file.Sync(), file.Close())
}

func (t *transaction) createDirectory(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.createDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	t.undoSteps = append(t.undoSteps, func() error { return os.Remove(path) })
	return nil
}
