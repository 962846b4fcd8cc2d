package testenv

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"
)

// AgeRevalidations makes the last revalidation of every token under a cache home older, as waiting would.
func AgeRevalidations(cacheHome string, by time.Duration) error {
	return ageCache(cacheHome, by, `\w+_at`)
}

// AgeRevalidations does so for the user's cache.
func (u User) AgeRevalidations(by time.Duration) {
	u.RequireNoError(AgeRevalidations(u.getCacheHome(), by))
}

// AgeTokens also brings the tokens' expiry nearer.
func (u User) AgeTokens(by time.Duration) {
	u.RequireNoError(ageCache(u.getCacheHome(), by, `\w+_at|\w*expiry`))
}

func (u User) getCacheHome() string { return cmp.Or(u.Env["XDG_CACHE_HOME"], u.Env["HOME"]+"/.cache") }

func ageCache(cacheHome string, by time.Duration, fields string) error {
	times := regexp.MustCompile(`"(` + fields + `)":"[^"]*`)
	paths, err := filepath.Glob(filepath.Join(cacheHome, "doks-auth", "*"))
	for _, path := range paths {
		// A running process may remove a file meanwhile.
		if info, err := os.Stat(path); err == nil && filepath.Ext(path) == ".lock" {
			_ = os.Chtimes(path, time.Time{}, info.ModTime().Add(-by))
		}
		stored, missing := os.ReadFile(path)
		if missing != nil || filepath.Ext(path) != ".json" && filepath.Ext(path) != ".clusters" {
			continue
		}
		aged := times.ReplaceAllStringFunc(string(stored), func(field string) string {
			name, value, _ := strings.CutLast(field, `"`)
			at, err := time.Parse(time.RFC3339Nano, value)
			if err != nil || at.IsZero() {
				return field
			}
			return name + `"` + at.Add(-by).Format(time.RFC3339Nano)
		})
		err = cmp.Or(err, atomicwriter.WriteFile(path, []byte(aged), 0o600))
	}
	return err
}

// ListBackgroundProcesses returns the process IDs of the user's background revalidations that are running, on Linux.
func (u User) ListBackgroundProcesses() (pids []int) {
	paths, err := filepath.Glob("/proc/[0-9]*")
	u.RequireNoError(err)
	for _, path := range paths {
		if args, _ := os.ReadFile(path + "/cmdline"); !strings.Contains(string(args), "\x00--background-for=") {
			continue
		}
		env, _ := os.ReadFile(path + "/environ")
		if strings.Contains("\x00"+string(env), "\x00HOME="+u.Env["HOME"]+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(path))
			pids = append(pids, pid)
		}
	}
	return pids
}

// WaitForBackground returns once none of the user's background revalidations is running.
func (u User) WaitForBackground() {
	u.T.Helper()
	deadline := time.Now().Add(time.Minute)
	for ; len(u.ListBackgroundProcesses()) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.T.Fatal("a background revalidation does not end")
		}
	}
}
