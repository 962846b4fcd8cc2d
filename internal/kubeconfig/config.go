// Package kubeconfig reads, edits, locks and writes the user's kubeconfig files.
package kubeconfig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Config is a list of kubeconfig files, merged as kubectl merges them.
type Config struct {
	Clusters Section[Cluster]
	Contexts Section[Context]
	Users    Section[User]
	// Changes describes the edits so far.
	Changes []Change
	// RequireOwnership keeps even root from writing another user's file.
	RequireOwnership bool

	files       []*file
	needsBackup bool
}

// Change describes one modification of a file.
type Change struct{ File, Text string }

// Load reads the files without locking them. A missing file counts as empty.
func Load(ctx context.Context, paths []string) (*Config, error) {
	c := newConfig()
	for _, path := range paths {
		f, err := readFile(ctx, path)
		if err != nil {
			return nil, newReadError(path, err)
		}
		err = c.addFile(f)
		// kubectl truncates a file and then writes it, so an empty or invalid one may be half written.
		if isSuspect := err != nil || f.exists && len(f.stored) == 0; isSuspect && ctx.Err() == nil {
			waitForWriter(ctx, path)
			if f.isOutdated(ctx) {
				return Load(ctx, paths)
			}
		}
		if err != nil {
			return nil, newReadError(path, err)
		}
	}
	return c, nil
}

// Render returns the content of an empty kubeconfig after change.
func Render(change func(*Config) error) ([]byte, error) { return rewriteContent(nil, change) }

func rewriteContent(content []byte, change func(*Config) error) ([]byte, error) {
	c, f := newConfig(), &file{stored: content}
	if err := c.addFile(f); err != nil {
		return nil, err
	}
	if err := change(c); err != nil {
		return nil, err
	}
	result, err := f.encode()
	return result.content, err
}

func newConfig() *Config {
	c := new(Config)
	c.Clusters = newSection(c, "cluster", readCluster)
	c.Contexts = newSection(c, "context", readContext)
	c.Users = newSection(c, "user", readUser)
	return c
}

func (c *Config) addFile(f *file) error {
	if err := f.parse(); err != nil {
		return err
	}
	c.files = append(c.files, f)
	return cmp.Or(c.Clusters.indexFile(f), c.Contexts.indexFile(f), c.Users.indexFile(f))
}

// Paths returns the files' paths, in order.
func (c *Config) Paths() []string {
	var paths []string
	for _, f := range c.files {
		paths = append(paths, f.path)
	}
	return paths
}

// CurrentContext returns the current-context of the first file that has one.
func (c *Config) CurrentContext() string {
	for _, f := range c.files {
		if f.currentContext != "" {
			return f.currentContext
		}
	}
	return ""
}

// SetCurrentContext makes a context the current one.
func (c *Config) SetCurrentContext(name string) {
	if c.CurrentContext() != name {
		f := c.findDefaultFile()
		f.setCurrentContext(name)
		c.RecordChange(f.path, "the current context is now %s", name)
	}
}

// RemoveContext also unsets it in each file where it is the current context.
func (c *Config) RemoveContext(context *Item[Context]) {
	c.Contexts.Remove(context)
	for _, f := range c.files {
		if f.currentContext == context.Name {
			f.setCurrentContext("")
			c.RecordChange(f.path, "unset the current context")
		}
	}
}

// findDefaultFile returns the file for new items: the first that exists, or else the last.
func (c *Config) findDefaultFile() *file {
	if i := slices.IndexFunc(c.files, func(f *file) bool { return f.exists }); i >= 0 {
		return c.files[i]
	}
	return c.files[len(c.files)-1]
}

// RecordChange appends to Changes.
func (c *Config) RecordChange(path, format string, args ...any) {
	c.Changes = append(c.Changes, Change{path, fmt.Sprintf(format, args...)})
}

// RequireBackup makes Edit keep a copy of each file that it changes.
func (c *Config) RequireBackup() { c.needsBackup = true }
