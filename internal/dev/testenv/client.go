package testenv

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"
)

// CommandAsWriter prepares a run of doks-auth whose parent looks like a kubectl command that may write.
func (u User) CommandAsWriter(args ...string) *exec.Cmd {
	cmd := u.Command("sh", append([]string{"-c", `"$0" "$@"; exit`, Binary}, args...)...)
	cmd.Args[0] = "kubectl"
	return cmd
}

// CommandAsReader prepares a run of doks-auth whose parent looks like kubectl get.
func (u User) CommandAsReader(args ...string) *exec.Cmd {
	if _, err := os.Stat(filepath.Join(u.Dir, "get")); err != nil {
		u.RequireNoError(atomicwriter.WriteFile(filepath.Join(u.Dir, "get"), []byte(`"$@"; exit`), 0o600))
	}
	cmd := u.Command("sh", append([]string{"get", Binary}, args...)...)
	cmd.Args[0] = "kubectl"
	return cmd
}
