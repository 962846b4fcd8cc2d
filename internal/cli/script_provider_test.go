package cli_test

import (
	"context"
	"os"
	"path/filepath"

	"doks-auth/internal/terraform/command"
	"doks-auth/internal/terraform/environment"
)

// The test binary is also the provider binary, as far as doks-auth terraform needs it.
func init() {
	if filepath.Base(os.Args[0]) == environment.ProviderBinary {
		os.Exit(command.Run(context.Background(), os.Args[2:], os.Stdout, os.Stderr))
	}
	registerCommand("install-provider", script.installProvider)
}

// install-provider puts terraform-provider-doksauth on PATH.
func (s script) installProvider() {
	executable, err := os.Executable()
	s.Check(err)
	directory := s.MkAbs(".provider")
	s.Check(os.Mkdir(directory, 0o700))
	s.Check(os.Symlink(executable, filepath.Join(directory, environment.ProviderBinary)))
	s.Setenv("PATH", directory+string(os.PathListSeparator)+s.Getenv("PATH"))
}
