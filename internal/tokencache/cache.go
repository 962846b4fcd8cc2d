// Package tokencache reads, writes and locks the files of the token cache.
package tokencache

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"doks-auth/internal/fsutil"
)

const (
	keyBytes     = 16
	maxFileBytes = 256 << 10
)

// Cache is a private directory. It is only an optimization, so its errors are logged and never fail a command.
// With no Directory it stores nothing.
type Cache struct {
	Directory string
	Logf      func(format string, args ...any)
}

// Key is the base name of a group of cache files.
type Key string

// NewKey returns the digest of parts, which may be secret.
func NewKey(parts ...string) Key {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return Key(hex.EncodeToString(sum[:keyBytes]))
}

func (c Cache) getPath(key Key, suffix string) string {
	return filepath.Join(c.Directory, string(key)+suffix)
}

// ensureDirectory makes sure that the directory exists, and that no other user can read or add a file there.
func (c Cache) ensureDirectory() error {
	if c.Directory == "" {
		return errors.New("there is no cache directory")
	}
	info, err := os.Stat(c.Directory)
	switch {
	case err != nil || !info.IsDir():
		return os.MkdirAll(c.Directory, 0o700)
	case !fsutil.IsOwnedByCurrentUser(info):
		return errors.New(c.Directory + " belongs to another user")
	case !fsutil.IsOwnerOnly(info):
		return os.Chmod(c.Directory, 0o700)
	}
	return nil
}

func (c Cache) readFile(key Key, suffix string, maxBytes int64) ([]byte, error) {
	if c.Directory == "" {
		return nil, fs.ErrNotExist
	}
	path := c.getPath(key, suffix)
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || !fsutil.IsOwnedByCurrentUser(info) || !fsutil.IsOwnerOnly(info):
		return nil, errors.New("it is not a regular file that only the current user can access")
	case info.Size() > maxBytes:
		return nil, fsutil.SizeLimitError(maxBytes)
	}
	return os.ReadFile(path)
}

func (c Cache) readJSON[T any](key Key, suffix string) (T, error) {
	var value T
	content, err := c.readFile(key, suffix, maxFileBytes)
	// The decoder's error may quote a token.
	if err == nil && json.Unmarshal(content, &value) != nil {
		return *new(T), errors.New("it is not valid JSON")
	}
	return value, err
}

func (c Cache) writeFile(key Key, suffix string, content []byte) error {
	if err := c.ensureDirectory(); err != nil {
		return err
	}
	return atomicwriter.WriteFile(c.getPath(key, suffix), content, 0o600)
}

func (c Cache) writeJSON[T any](key Key, suffix string, value T) error {
	content, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return c.writeFile(key, suffix, content)
}

// Verify writes and reads a file, and returns the reason if the cache cannot store a token.
func (c Cache) Verify() error {
	key := NewKey("verify", rand.Text())
	if err := c.writeJSON(key, "", true); err != nil {
		return err
	}
	defer os.Remove(c.getPath(key, ""))
	_, err := c.readJSON[bool](key, "")
	return err
}
