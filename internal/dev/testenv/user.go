// Package testenv runs the built binary and real clients for tests, as a user with a home of their own.
package testenv

import (
	"bytes"
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"doks-auth/internal/dev/fakeapi"
)

// Team is the team of a new User's API token.
const Team = "ours"

// Binary is the path of the doks-auth that Main built.
var Binary string

// Main builds the binary as it is released, runs the tests and returns their exit code.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "doks-auth-bin")
	if err == nil {
		defer os.RemoveAll(dir)
		Binary = filepath.Join(dir, "doks-auth")
		err = Build("doks-auth", Binary)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// Build compiles a package with the flags of the released doks-auth.
func Build(pkg, output string) error {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	flags, err := os.ReadFile(filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), ".ci", "goflags"))
	if err != nil {
		return err
	}
	return buildWithFlags(pkg, output, strings.Fields(string(flags))...)
}

func buildWithFlags(pkg, output string, flags ...string) error {
	args := slices.Concat([]string{"build", "-ldflags=-s -w", "-o", output}, flags, []string{pkg})
	build := exec.Command("go", args...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// User is a home directory and an environment that points at a fake API.
type User struct {
	T   testing.TB
	API *fakeapi.Server
	// Dir is where commands run. It starts as the home directory.
	Dir string
	Env map[string]string
}

// NewUser returns a user with a fake API of their own and an API token in the environment.
func NewUser(t testing.TB) User {
	api := fakeapi.New()
	t.Cleanup(api.Close)
	return NewUserWithAPI(t, api)
}

// NewUserWithAPI returns a user of an existing fake API.
func NewUserWithAPI(t testing.TB, api *fakeapi.Server) User {
	home := t.TempDir()
	u := User{T: t, API: api, Dir: home, Env: map[string]string{
		"HOME":                 home,
		"PATH":                 filepath.Dir(Binary) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"DIGITALOCEAN_API_URL": api.URL,
		"DIGITALOCEAN_TOKEN":   api.NewAPIToken(Team),
	}}
	// One would write into the home directory while that is being removed.
	t.Cleanup(u.WaitForBackground)
	return u
}

// WithEnv returns the user with a variable set, or unset if value is empty.
func (u User) WithEnv(name, value string) User {
	u.Env = maps.Clone(u.Env)
	u.Env[name] = value
	if value == "" {
		delete(u.Env, name)
	}
	return u
}

// Command prepares a command. "doks-auth" is the built binary.
func (u User) Command(name string, args ...string) *exec.Cmd {
	if name == "doks-auth" {
		name = Binary
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = u.Dir
	for name, value := range u.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// RunCommand runs a prepared command. A program that is missing fails the test.
func (u User) RunCommand(cmd *exec.Cmd) Result {
	u.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		u.T.Fatalf("%s: %v", cmd, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a command to its end.
func (u User) Run(name string, args ...string) Result {
	u.T.Helper()
	return u.RunCommand(u.Command(name, args...))
}

// RequireSuccess runs a command that has to succeed, and returns its stdout.
func (u User) RequireSuccess(name string, args ...string) string {
	u.T.Helper()
	result := u.Run(name, args...)
	if result.ExitCode != 0 {
		u.T.Fatalf("%s %q: exit %d\n%s%s", name, args, result.ExitCode, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// RequireFailure runs a command that has to fail and print expected, whatever the line breaks.
func (u User) RequireFailure(expected, name string, args ...string) Result {
	u.T.Helper()
	result := u.Run(name, args...)
	output := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	if result.ExitCode == 0 || !strings.Contains(output, expected) {
		u.T.Fatalf("%s %q: exit %d, expected a failure with %q\n%s%s",
			name, args, result.ExitCode, expected, result.Stdout, result.Stderr)
	}
	return result
}

// WriteFile writes a private file under Dir and returns its path.
func (u User) WriteFile(name, content string) string {
	u.T.Helper()
	path := filepath.Join(u.Dir, name)
	u.RequireNoError(os.MkdirAll(filepath.Dir(path), 0o700))
	u.RequireNoError(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ReadFile reads a file under Dir.
func (u User) ReadFile(name string) string {
	u.T.Helper()
	content, err := os.ReadFile(filepath.Join(u.Dir, name))
	u.RequireNoError(err)
	return string(content)
}

// RequireNoError stops the test on an error.
func (u User) RequireNoError(err error) {
	u.T.Helper()
	if err != nil {
		u.T.Fatal(err)
	}
}

// AddCluster creates a running cluster in the user's team.
func (u User) AddCluster(name string) fakeapi.Cluster {
	u.T.Helper()
	cluster, err := u.API.AddCluster(fakeapi.Cluster{Team: Team, Name: name})
	u.RequireNoError(err)
	return cluster
}

// ReplaceCluster replaces a cluster and returns the new one.
func (u User) ReplaceCluster(old fakeapi.Cluster) fakeapi.Cluster {
	u.T.Helper()
	cluster, err := u.API.ReplaceCluster(old.ID)
	u.RequireNoError(err)
	return cluster
}

// FormatExecInfo is the KUBERNETES_EXEC_INFO of a client that provides cluster info.
func FormatExecInfo(server string, ca []byte) string {
	return fmt.Sprintf(`{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1",`+
		`"spec":{"interactive":false,"cluster":{"server":%q,"certificate-authority-data":%q,"config":null}}}`,
		server, base64.StdEncoding.EncodeToString(ca))
}

// ParseCredential decodes the output of doks-auth token.
func ParseCredential(stdout string) (v1.ExecCredentialStatus, error) {
	var credential v1.ExecCredential
	if err := json.Unmarshal([]byte(stdout), &credential); err != nil {
		return v1.ExecCredentialStatus{}, err
	}
	if credential.Status == nil || credential.Status.Token == "" || credential.Status.ExpirationTimestamp == nil {
		return v1.ExecCredentialStatus{}, errors.New("the credential lacks a token or an expiry")
	}
	return *credential.Status, nil
}
