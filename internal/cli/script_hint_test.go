package cli_test

import (
	"cmp"
	"errors"
	"os/exec"
	"regexp"
	"strings"
)

func init() { registerCommand("run-hint", script.runHint) }

// run-hint [N] [exits=CODE] [from=FILE] [match=REGEXP] [then=COMMAND] runs, through sh, the Nth command that the last
// stderr and stdout suggest. A command is what follows "run: " on a line, or the first group of REGEXP. N is needed if
// there are several.
// then runs next in the same shell, for a hint that changes the environment.
func (s script) runHint() {
	output := s.ReadFile("stderr") + s.ReadFile("stdout")
	if file := s.options["from"]; file != "" {
		output = s.ReadFile(file)
	}
	pattern, err := regexp.Compile("(?m)" + cmp.Or(s.options["match"], `\brun: (.+)$`))
	s.Check(err)
	hints, n := pattern.FindAllStringSubmatch(output, -1), 1
	if len(s.args) > 0 && !strings.Contains(s.args[0], "=") {
		n = s.parseInt(s.args[0])
	} else if len(hints) > 1 {
		s.Fatalf("%d commands are suggested; say which", len(hints))
	}
	if n > len(hints) {
		s.Fatalf("%d commands are suggested in:\n%s", len(hints), output)
	}
	s.Logf("$ %s", hints[n-1][1])
	code := 0
	err = s.Exec("sh", "-c", hints[n-1][1]+" && "+cmp.Or(s.options["then"], ":"))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	s.Check(err)
	if expected := s.parseInt(cmp.Or(s.options["exits"], "0")); code != expected {
		s.Fatalf("exit %d, expected %d", code, expected)
	}
}
