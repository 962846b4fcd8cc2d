package cli_test

import (
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"doks-auth/internal/dev/fakeapi"
)

// script is one line of a script: its plain words, and its KEY=VALUE options.
type script struct {
	*testscript.TestScript
	api     *fakeapi.Server
	args    []string
	options map[string]string
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){}

// registerCommand adds a script command. Each file registers its own.
func registerCommand(name string, run func(script)) {
	scriptCommands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		s := script{ts, ts.Value(fakeAPIKey{}).(*fakeapi.Server), args, map[string]string{}}
		for _, arg := range args {
			if key, value, ok := strings.Cut(arg, "="); ok {
				s.options[key] = value
			}
		}
		run(s)
	}
}

func (s script) parseInt(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s script) parseDuration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	s.Check(err)
	return d
}
