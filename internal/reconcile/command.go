package reconcile

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"doks-auth/internal/entry"
	"doks-auth/internal/kubeconfig"
)

// FindOwnPath prefers the binary on PATH, with symlinks unresolved, as that path survives an upgrade.
func FindOwnPath() string {
	for _, name := range []string{entry.Program, os.Args[0]} {
		if path, err := exec.LookPath(name); err == nil {
			path, _ = filepath.Abs(path)
			return path
		}
	}
	path, _ := os.Executable()
	return cmp.Or(path, entry.Program)
}

// IsCommandMissing reports whether a client would fail to start the entry's command.
func (s StoredEntry) IsCommandMissing() bool {
	command := s.Entry.Command
	if !filepath.IsAbs(command) && filepath.Base(command) != command {
		command = filepath.Join(filepath.Dir(s.user.File()), command)
	}
	_, err := exec.LookPath(command)
	return err != nil
}

// isForOtherSystem reports whether the command is a Windows path seen from Unix, as under WSL, or the reverse.
func (s StoredEntry) isForOtherSystem() bool {
	command := s.Entry.Command
	if runtime.GOOS == "windows" {
		return strings.HasPrefix(command, "/")
	}
	hasDriveLetter := len(command) > 2 && command[1] == ':' && strings.ContainsAny(command[2:3], `\/`)
	return hasDriveLetter || strings.HasPrefix(command, `\\`)
}

// needsOwnCommand reports whether the command is missing, or is a copy of doks-auth that may be too old for new args.
// A script of that name is the user's wrapper.
func (s StoredEntry) needsOwnCommand() bool {
	command := s.Entry.Command
	return s.IsCommandMissing() || filepath.IsAbs(command) && entry.IsProgram(command) &&
		!kubeconfig.IsSameFile(command, FindOwnPath()) && !isScript(command)
}

func withOwnCommand(e entry.Entry) entry.Entry {
	e.Command, e.WrapperArgs = FindOwnPath(), nil
	return e
}

func isScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2))
	return string(start) == "#!"
}
