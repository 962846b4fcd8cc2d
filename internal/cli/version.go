package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// The Makefile and the release build set these. A plain go build leaves them to the build info.
var version, commit string

// git archive puts the commit here.
const archiveCommit = "$Format:%H$"

func (a *app) newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the commit",
		Args:  requireArgCount(0, 0),
		Run:   func(*cobra.Command, []string) { a.printLine("doks-auth %s", formatVersion()) },
	}
}

func formatVersion() string {
	var module, revision string
	if !strings.HasPrefix(archiveCommit, "$") {
		revision = archiveCommit
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		module = strings.TrimPrefix(info.Main.Version, "(devel)")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	return cmp.Or(version, module, "devel") + " (commit " + cmp.Or(commit, revision, "unknown") + ", " +
		runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH + ")"
}
