package cli_test

import (
	"cmp"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"doks-auth/internal/cli"
	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
	"doks-auth/internal/process"
)

const leakFile = "leak-found"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"doks-auth": runInScript})
}

// runInScript is main with a clock that scripts can move, and a new parent for each run unless $PARENT names one.
// A background process follows its caller before the script goes on, unless $BACKGROUND is "killed".
// Every run is checked for leaks.
func runInScript() {
	current := cli.GetCurrentProcess()
	offset, _ := time.ParseDuration(os.Getenv("CLOCK"))
	current.Now = func() time.Time { return time.Now().Add(offset) }
	current.ParentPID, _ = strconv.Atoi(os.Getenv("PARENT"))
	if current.ParentPID == 0 {
		current.ParentPID = rand.N(1 << 30)
	}
	var stdout, stderr strings.Builder
	current.Stdout, current.Stderr = io.MultiWriter(os.Stdout, &stdout), io.MultiWriter(os.Stderr, &stderr)
	current.Inspect = inspectScriptClient
	var background []string
	current.StartDetached = func(args ...string) (int, error) {
		background = args
		return 0, nil
	}
	code := cli.Run(current)
	current.Args, current.Stdout, current.Stderr = background, io.Discard, &stderr
	if background != nil &&
		os.Getenv("BACKGROUND") != "killed" {
		cli.Run(current)
	}
	if hasLeak(skipRegionFlag(os.Args[1:]), stdout.String(), stderr.String()) {
		// A file, unlike an exit code, also fails a script that expects the command to fail.
		_ = os.WriteFile(filepath.Join(os.Getenv("WORK"), leakFile), []byte(strings.Join(os.Args, " ")), 0o600)
	}
	os.Exit(code)
}

// skipRegionFlag returns args from the verb on.
func skipRegionFlag(args []string) []string {
	if len(args) > 2 && args[0] == "--region" {
		return args[2:]
	}
	return args
}

// inspectScriptClient describes the parent as the command line in $CLIENT_ARGS, by default a read-only kubectl.
func inspectScriptClient(int) (process.Info, error) {
	return process.Info{Args: strings.Fields(cmp.Or(os.Getenv("CLIENT_ARGS"), "kubectl get pods"))}, nil
}

type fakeAPIKey struct{}

func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(testdata, "script"),
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
		Setup: func(env *testscript.Env) error {
			api := fakeapi.New()
			env.Defer(api.Close)
			env.Defer(func() {
				if command, err := os.ReadFile(filepath.Join(env.WorkDir, leakFile)); err == nil {
					env.T().Fatal("a token is in the output of ", string(command))
				}
			})
			env.Values[fakeAPIKey{}] = api
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("XDG_CACHE_HOME", filepath.Join(home, ".cache"))
			env.Setenv("STATE", filepath.Join(home, ".local", "state", "doks-auth"))
			env.Setenv("CACHE", filepath.Join(home, ".cache", "doks-auth"))
			env.Setenv("TESTDATA", testdata)
			env.Setenv("DIGITALOCEAN_API_URL", api.URL)
			env.Setenv("DIGITALOCEAN_TOKEN", api.NewAPIToken(testenv.Team))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.MkdirAll(home, 0o700)
		},
	})
}
