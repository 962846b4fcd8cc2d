//go:build unix

package kubeconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"doks-auth/internal/clierror"
)

const oneUser = "apiVersion: v1\nkind: Config\nusers:\n- name: a\n  user: {token: secret}\n"

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loadNewFile writes content to a file in an empty directory, and loads it.
func loadNewFile(t testing.TB, content string) (config *Config, path string) {
	directory, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	path = filepath.Join(directory, "config")
	requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
	config, err = Load(t.Context(), []string{path})
	requireNoError(t, err)
	return config, path
}

func writeLockFile(t *testing.T, path string, mode fs.FileMode, age time.Duration) {
	requireNoError(t, os.WriteFile(path+lockSuffix, nil, mode))
	requireNoError(t, os.Chtimes(path+lockSuffix, time.Time{}, time.Now().Add(-age)))
}

func listDirectory(t *testing.T, path string) []string {
	names, err := fs.Glob(os.DirFS(filepath.Dir(path)), "*")
	requireNoError(t, err)
	return names
}

func changeNothing(*Config) error { return nil }

// These tests use synctest's clock, so the lock timeouts pass at once. The runtime's signal goroutine starts at the
// first call of Notify, which must be outside a synctest bubble.
func init() { signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR2) }

func TestEdit_ReadsAfterKubectlFinishes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config, path := loadNewFile(t, "")
		writeLockFile(t, path, 0, 0)
		go func() {
			time.Sleep(time.Second)
			_ = os.WriteFile(path, []byte(oneUser), 0o600)
			os.Remove(path + lockSuffix)
		}()
		loadedUsers := make(chan int, 1)
		go func() {
			loaded, _ := Load(t.Context(), []string{path})
			loadedUsers <- len(loaded.Users.All())
		}()
		_, err := config.Edit(t.Context(), func(c *Config) error {
			if _, err := os.Stat(path + lockSuffix); err != nil || c.Users.Get("a") == nil {
				return errors.New("the callback ran without the lock, or on the truncated file")
			}
			return nil
		})
		requireNoError(t, err)
		if count := <-loadedUsers; count != 1 {
			t.Errorf("Load returned %d users, expected 1", count)
		}
	})
}

func TestEdit_LockContention(t *testing.T) {
	holdAsKubectl := func(t *testing.T, path string) (release func()) {
		writeLockFile(t, path, 0, 0)
		return func() { os.Remove(path + lockSuffix) }
	}
	for name, test := range map[string]struct {
		// hold holds the lock for 30 seconds.
		hold           func(t *testing.T, path string) (release func())
		timeout        time.Duration
		expectedError  string
		expectsRemoval bool
	}{
		"one unknown holder": {holdAsKubectl, time.Hour, "is locked", true},
		"a queue of holders": {holdAsQueue, time.Hour, "", false},
		"a queue, past ctx":  {holdAsQueue, 20 * time.Second, "timed out waiting", false},
		"a slow doks-auth":   {holdAsRunningProcess, time.Hour, "", false},
		"the same, past ctx": {holdAsRunningProcess, 20 * time.Second, "timed out waiting", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config, path := loadNewFile(t, oneUser)
				time.AfterFunc(30*time.Second, test.hold(t, path))
				ctx, cancel := context.WithTimeout(t.Context(), test.timeout)
				defer cancel()
				start := time.Now()
				_, err := config.Edit(ctx, addEntry("new"))
				switch {
				case test.expectedError == "":
					if err != nil || time.Since(start) < 30*time.Second {
						t.Errorf("got %v after %s, expected success after the release", err, time.Since(start))
					}
				case err == nil || !strings.Contains(err.Error(), test.expectedError):
					t.Errorf("got %v, expected %q", err, test.expectedError)
				case strings.Contains(fmt.Sprint(clierror.From(err).Hints), "rm ") != test.expectsRemoval:
					t.Errorf("wrong hint: %v", clierror.From(err).Hints)
				}
				time.Sleep(time.Minute)
			})
		})
	}
}

// holdAsQueue gives the lock a new holder each second, and never leaves it free.
func holdAsQueue(t *testing.T, path string) (release func()) {
	writeLockFile(t, path, 0, 0)
	for second := range 29 {
		time.AfterFunc(time.Duration(second)*time.Second, func() {
			_ = os.Chtimes(path+lockSuffix, time.Time{}, time.Now())
		})
	}
	return func() { os.Remove(path + lockSuffix) }
}

func holdAsRunningProcess(t *testing.T, path string) (release func()) {
	locks, err := acquireLocks(t.Context(), []string{path})
	requireNoError(t, err)
	requireNoError(t, os.Chtimes(path+lockSuffix, time.Time{}, time.Now()))
	return locks.release
}

func TestStaleLocks(t *testing.T) {
	for name, test := range map[string]struct {
		mode               fs.FileMode
		age                time.Duration
		isStale, isRemoved bool
	}{
		"doks-auth was killed":      {ownLockMode, time.Hour, true, true},
		"it was killed just now":    {ownLockMode, 0, false, true},
		"kubectl was killed":        {0, time.Hour, true, false},
		"its time is in the future": {0, -time.Hour, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				config, path := loadNewFile(t, oneUser)
				writeLockFile(t, path, test.mode, test.age)
				if stale := FindStaleLocks([]string{path}); slices.Contains(stale, path+lockSuffix) != test.isStale {
					t.Errorf("FindStaleLocks returned %q", stale)
				}
				_, err := config.Edit(t.Context(), changeNothing)
				requireNoError(t, err)
				if names := listDirectory(t, path); (len(names) == 1) != test.isRemoved {
					t.Errorf("the directory has %q", names)
				}
				if _, err := config.Edit(t.Context(), addEntry("new")); (err == nil) != test.isRemoved {
					t.Errorf("a write returned %v", err)
				}
			})
		})
	}
}

func TestFindStaleLocks_IgnoresRunningProcess(t *testing.T) {
	_, path := loadNewFile(t, oneUser)
	defer holdAsRunningProcess(t, path)()
	requireNoError(t, os.Chtimes(path+lockSuffix, time.Time{}, time.Now().Add(-time.Hour)))
	if stale := FindStaleLocks([]string{path}); len(stale) > 0 {
		t.Errorf("got %q", stale)
	}
}

func TestEdit_CreatesDirectoryOnlyToWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "config")
	config, err := Load(t.Context(), []string{path})
	requireNoError(t, err)
	_, err = config.Edit(t.Context(), changeNothing)
	requireNoError(t, err)
	if _, err := os.Stat(filepath.Dir(path)); err == nil {
		t.Error("an edit with no change created the directory")
	}
	_, err = config.Edit(t.Context(), addEntry("new"))
	requireNoError(t, err)
	if names := listDirectory(t, path); !slices.Equal(names, []string{"config"}) {
		t.Errorf("the directory has %q", names)
	}
}

// A power failure, or a kill inside the system call, can leave a mix of the old and the new content.
func TestEdit_NamesOldContentAfterTornWrite(t *testing.T) {
	config, path := loadNewFile(t, "users:\n- name: torn\n")
	requireNoError(t, os.WriteFile(path+oldContentSuffix, []byte(oneUser), 0o600))
	requireNoError(t, os.WriteFile(path+newContentSuffix, []byte("users:\n- name: new\n"), 0o600))
	changes, err := config.Edit(t.Context(), changeNothing)
	if err != nil || len(changes) != 1 || len(listDirectory(t, path)) != 2 {
		t.Fatalf("got %v, %v and the files %q", changes, err, listDirectory(t, path))
	}
	_, backupPath, _ := strings.Cut(changes[0].Text, "kept as ")
	if content, err := os.ReadFile(backupPath); err != nil || string(content) != oneUser {
		t.Errorf("the backup has %q: %v", content, err)
	}
}

func TestResolvePaths_RemovesDuplicates(t *testing.T) {
	_, path := loadNewFile(t, oneUser)
	_, other := loadNewFile(t, oneUser)
	requireNoError(t, errors.Join(os.Link(path, path+"-hard"), os.Symlink(path, path+"-soft")))
	list := strings.Join([]string{path, path + "-none", "", other, path + "-hard", path + "-soft", path + "-none"}, ":")
	paths, err := ResolvePaths("", func(string) string { return list })
	if expected := []string{path, path + "-none", other}; err != nil || !slices.Equal(paths, expected) {
		t.Errorf("got %q and %v, expected %q", paths, err, expected)
	}
}

func TestFindCandidatePaths_ResolvesRelativeFlag(t *testing.T) {
	_, flagPath := loadNewFile(t, oneUser)
	_, defaultPath := loadNewFile(t, oneUser)
	args := []string{"kubectl", "--kubeconfig", "config", "exec", "--", "--kubeconfig=other"}
	t.Chdir(filepath.Dir(flagPath))
	lists := FindCandidatePaths(args, func(string) string { return defaultPath }, flagPath)
	if expected := [][]string{{flagPath}, {defaultPath}}; !slices.EqualFunc(lists, expected, slices.Equal) {
		t.Errorf("got %q, expected %q", lists, expected)
	}
}

func BenchmarkLoad_ManyFiles(b *testing.B) {
	for _, fileCount := range []int{1000, 4000} {
		b.Run(fmt.Sprint(fileCount), func(b *testing.B) {
			directory, paths := b.TempDir(), make([]string, fileCount)
			for i := range paths {
				paths[i] = filepath.Join(directory, fmt.Sprint(i))
				requireNoError(b, os.WriteFile(paths[i], fmt.Appendf(nil, "users:\n- name: u%d\n", i), 0o600))
			}
			for b.Loop() {
				resolved, err := ResolvePaths("", func(string) string { return strings.Join(paths, ":") })
				requireNoError(b, err)
				config, err := Load(b.Context(), resolved)
				requireNoError(b, err)
				_, err = config.Edit(b.Context(), changeNothing)
				requireNoError(b, err)
			}
		})
	}
}
