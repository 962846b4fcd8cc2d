package testenv

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
)

// WithTempDirectory returns the user with an empty TMPDIR of their own.
func (u User) WithTempDirectory() User { return u.WithEnv("TMPDIR", u.T.TempDir()) }

// RequireEmptyTempDirectory fails if a command has left anything in the directory of WithTempDirectory.
func (u User) RequireEmptyTempDirectory() {
	u.T.Helper()
	files, err := os.ReadDir(u.Env["TMPDIR"])
	if err != nil || len(files) > 0 {
		u.T.Fatalf("TMPDIR holds %v, error %v", files, err)
	}
}

// Process is a running command whose stdin and stdout the test holds. Its stderr is the test's.
type Process struct {
	Cmd   *exec.Cmd
	Stdin io.WriteCloser

	user   User
	stdout *bufio.Reader
}

// StartProcess starts a prepared command, and kills it if it is still running when the test ends.
func (u User) StartProcess(cmd *exec.Cmd) Process {
	u.T.Helper()
	stdin, err := cmd.StdinPipe()
	u.RequireNoError(err)
	stdout, err := cmd.StdoutPipe()
	u.RequireNoError(err)
	cmd.Stderr = os.Stderr
	u.RequireNoError(cmd.Start())
	u.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return Process{Cmd: cmd, Stdin: stdin, user: u, stdout: bufio.NewReader(stdout)}
}

// ReadLine returns the next line of stdout, without surrounding white space.
func (p Process) ReadLine() string {
	p.user.T.Helper()
	line, err := p.stdout.ReadString('\n')
	p.user.RequireNoError(err)
	return strings.TrimSpace(line)
}

// RequireSuccess closes stdin and waits for the exit code 0.
func (p Process) RequireSuccess() {
	p.user.T.Helper()
	p.Stdin.Close()
	p.user.RequireNoError(p.Cmd.Wait())
}
