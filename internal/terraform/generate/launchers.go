package generate

import (
	"path"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"doks-auth/internal/terraform/environment"
)

var platforms = []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64", "windows_arm64"}

// listLaunchers returns scripts that run the provider binary in the directory of program, or on PATH.
// Every platform gets both scripts, so that one checksum in the lock file covers them all.
func listLaunchers(program string) []File {
	directory, _ := path.Split(strings.ReplaceAll(program, `\`, "/"))
	binary := directory + environment.ProviderBinary
	shellScript := "#!/bin/sh\nexec " + shellescape.Quote(binary) + " \"$@\"\n"
	batchScript := `@"` + strings.NewReplacer("/", `\`, "%", "%%").Replace(binary) + ".exe\" %*\r\n"

	// A line ending that Git converts would change the checksum.
	attributesPath := path.Join(environment.MirrorDirectory, environment.ProviderHost, ".gitattributes")
	files := []File{{attributesPath, "* -text\n", 0o644}}
	for _, platform := range platforms {
		launcher := path.Join(environment.LauncherDirectory, platform, environment.ProviderBinary)
		files = append(files, File{launcher, shellScript, 0o755}, File{launcher + ".cmd", batchScript, 0o755})
	}
	return files
}
