package kubeconfig

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"doks-auth/internal/fsutil"
)

// A write has up to two temporary files. The lock protects them, so their names are fixed and the next Edit finds
// those of a killed write.
const (
	// newContentSuffix names the new content, beside the file that it replaces.
	newContentSuffix = ".doks-auth-new"
	// oldContentSuffix names a copy of the old content. It is beside the listed path, not a symlink's target, which
	// may be in a Git repository.
	oldContentSuffix = ".doks-auth-old"
)

// write replaces the file's content and keeps its links, mode and owner. With needsBackup it keeps a copy of the old
// content, and returns the changes that name it. A failed write leaves no copy unless its error names one.
func (f *file) write(content []byte, needsBackup bool) ([]Change, error) {
	target, err := resolveSymlinks(f.path)
	if err != nil {
		return nil, err
	}
	newPath, oldPath := target+newContentSuffix, f.path+oldContentSuffix
	defer os.Remove(newPath)
	if err := createFile(newPath, content); err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return nil, os.Rename(newPath, target)
	}
	if needsBackup {
		if err := createFile(oldPath, f.stored); err != nil {
			return nil, err
		}
	}
	isInPlace := hasHardLinks(info)
	if !isInPlace {
		err = renameOver(newPath, target, info)
		isInPlace = errors.Is(err, syscall.EBUSY) // target is a mount point
	}
	if isInPlace {
		if !needsBackup {
			if err := createFile(oldPath, f.stored); err != nil {
				return nil, err
			}
		}
		err = overwrite(target, content, len(f.stored))
		if err != nil && !f.restoreInPlace(target) {
			return nil, fmt.Errorf("%s; the old file is kept as %s", fsutil.DescribeError(err), f.renameToBackup())
		}
	}
	if err != nil || !needsBackup {
		os.Remove(oldPath)
		return nil, err
	}
	return f.keepBackup("the old file is kept as "), nil
}

// createFile writes a new owner-only file to disk, or leaves none.
func createFile(path string, content []byte) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(content)
	if err = cmp.Or(err, out.Sync(), out.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// renameOver sets the owner and mode first, so that target has them at every instant.
func renameOver(source, target string, targetInfo fs.FileInfo) error {
	fsutil.CopyOwner(source, targetInfo)
	if err := os.Chmod(source, targetInfo.Mode().Perm()); err != nil {
		return err
	}
	return retryWhileOpen(func() error { return os.Rename(source, target) })
}

// overwrite writes content in place over oldSize bytes. Shorter content is padded with a YAML comment, so the file
// has its new meaning after one system call, and the truncation removes only the padding.
func overwrite(path string, content []byte, oldSize int) error {
	out, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer out.Close()
	padded := content
	if paddingSize := oldSize - len(content); paddingSize > 0 {
		padded = slices.Concat(content, []byte("#"), bytes.Repeat([]byte(" "), paddingSize-1))
	}
	if _, err := out.WriteAt(padded, 0); err != nil {
		return err
	}
	return cmp.Or(out.Truncate(int64(len(content))), out.Sync())
}

// restoreInPlace undoes a failed overwrite, and reports whether the file has its old content.
func (f *file) restoreInPlace(path string) bool {
	if overwrite(path, f.stored, 0) == nil {
		return true
	}
	content, err := os.ReadFile(path)
	return err == nil && bytes.Equal(content, f.stored)
}

// renameToBackup gives the copy of the old content a permanent name, and returns its path.
func (f *file) renameToBackup() string {
	oldPath := f.path + oldContentSuffix
	backupPath := fmt.Sprintf("%s.backup-%s-%d", f.path, time.Now().Format("20060102-150405"), rand.Uint32())
	if os.Rename(oldPath, backupPath) != nil {
		return oldPath
	}
	return backupPath
}

// keepBackup makes the copy of the old content permanent, and returns the changes that name it after prefix.
func (f *file) keepBackup(prefix string) []Change {
	backupPath := f.renameToBackup()
	changes := []Change{{f.path, prefix + backupPath}}
	if f.hasStaticCredentials {
		changes = append(changes, Change{f.path, "that backup holds static credentials; " +
			"when you no longer need it, run: rm " + shellescape.Quote(backupPath)})
	}
	return changes
}

// hasOldContentCopy reports whether an interrupted write left a copy of the old content of path.
func hasOldContentCopy(path string) bool {
	info, err := os.Lstat(path + oldContentSuffix)
	return err == nil && info.Mode().IsRegular() && (fsutil.IsOwnedByCurrentUser(info) || os.Geteuid() == 0)
}

// cleanUpInterruptedWrite removes the temporary files of a killed write. If that write changed the file, the copy of
// the old content becomes a backup, which the returned changes name.
func (f *file) cleanUpInterruptedWrite() []Change {
	if target, err := resolveSymlinks(f.path); err == nil {
		os.Remove(target + newContentSuffix)
	}
	if !hasOldContentCopy(f.path) {
		return nil
	}
	// The copy may be incomplete.
	oldPath := f.path + oldContentSuffix
	if content, err := os.ReadFile(oldPath); err == nil && bytes.HasPrefix(f.stored, content) {
		os.Remove(oldPath)
		return nil
	}
	return f.keepBackup("an earlier write was interrupted; the file from before it is kept as ")
}

// resolveSymlinks follows symlinks, even one whose target does not exist yet.
func resolveSymlinks(path string) (string, error) {
	const maxSymlinks = 40
	for range maxSymlinks {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory)
		if err != nil {
			return "", err
		}
		path = filepath.Join(directory, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // path is not a symlink
		}
		path = target
		if !filepath.IsAbs(target) {
			// filepath.Join would resolve ".." before the symlinks in target.
			path = directory + string(filepath.Separator) + target
		}
	}
	return "", syscall.ELOOP
}
