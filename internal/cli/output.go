package cli

import (
	"fmt"
	"os"

	"golang.org/x/term"
)

// printLine writes a line of a result that is meant for people.
func (a *app) printLine(format string, args ...any) {
	fmt.Fprintln(a.process.Stdout, sanitizeLine(fmt.Sprintf(format, args...)))
}

// printDiagnostic writes a line that is not part of the result.
func (a *app) printDiagnostic(format string, args ...any) {
	fmt.Fprintln(a.process.Stderr, "doks-auth: "+sanitizeLine(fmt.Sprintf(format, args...)))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) logf(format string, args ...any) {
	if a.flags.Verbose {
		a.printDiagnostic(format, args...)
	}
}
