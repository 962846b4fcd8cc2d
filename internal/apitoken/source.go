package apitoken

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

// DefaultVariables are read, in this order, when no flag names a source.
var DefaultVariables = []string{"DIGITALOCEAN_TOKEN", accessTokenVariable}

// Source names where the API token is. The zero value means the default search.
type Source struct {
	File      string
	Variables string // comma-separated
	Context   string
	Command   string
}

// BindFlags adds the flags that set s.
func (s *Source) BindFlags(flags *pflag.FlagSet) {
	flags.Var((*nonEmptyValue)(&s.File), "token-file", "read the API token from `FILE`")
	flags.Var((*nonEmptyValue)(&s.Variables), "token-env",
		"read the API token from the first of `VAR[,VAR]` that is set")
	flags.Var((*nonEmptyValue)(&s.Command), "token-command",
		"read the API token from what the shell command `CMD` prints")
	flags.Var((*nonEmptyValue)(&s.Context), "context", "use the API token of doctl's auth context `NAME`")
}

// IsZero reports whether no flag names a source.
func (s Source) IsZero() bool { return s == Source{} }

// Args returns the flags that BindFlags parses back to s.
func (s Source) Args() []string {
	var args []string
	for _, flag := range []Variable{
		{"--token-file", s.File}, {"--token-env", s.Variables}, {"--token-command", s.Command},
		{"--context", s.Context},
	} {
		if flag.Value != "" {
			args = append(args, flag.Name+"="+flag.Value)
		}
	}
	return args
}

// Validate rejects several sources at once, and a value instead of a variable name.
func (s Source) Validate() error {
	if len(s.Args()) > 1 {
		return clierror.New(clierror.InvalidInput,
			"--token-file, --token-env, --token-command and --context each name the API token's source").
			WithHint("pass only one of them")
	}
	if strings.ContainsFunc(s.Command, unicode.IsControl) || !utf8.ValidString(s.Command) {
		return clierror.New(clierror.InvalidInput, "--token-command holds a line break or another control character").
			WithHint("write it on one line, or put it in a script")
	}
	for _, name := range s.splitVariables() {
		if !isVariableName(name) {
			return clierror.New(clierror.InvalidInput, "--token-env takes names of variables, not their values").
				WithHint("write it without a dollar sign, as in --token-env DIGITALOCEAN_TOKEN")
		}
	}
	return nil
}

// ValidatePersistent is Validate for a source that is saved for later processes.
func (s Source) ValidatePersistent() error {
	// A path that cannot be made absolute is reported when it is read.
	if absolute, err := fsutil.ResolvePath(s.File); s.File != "" && err == nil {
		return cmp.Or(validatePersistentPath(absolute), s.Validate())
	}
	return s.Validate()
}

// validatePersistentPath rejects the absolute path of a pipe or a descriptor.
func validatePersistentPath(path string) error {
	isDescriptor := strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/dev/shm/") && path != os.DevNull
	if isDescriptor || strings.HasPrefix(path, "/proc/") {
		return clierror.New(clierror.InvalidInput,
			"cannot save %q as the API token's source: a pipe is valid only in this process", path).
			WithHint("keep the token in a file, or name its source with --token-command or --token-env")
	}
	return nil
}

// Matches reports whether s, as typed, names the Source of a Credential.
func (s Source) Matches(resolved Source) bool {
	switch {
	case s.File != "":
		absolute, err := fsutil.ResolvePath(s.File)
		return err == nil && absolute == resolved.File
	case s.Command != "":
		return s.Command == resolved.Command
	case s.Context != "":
		return normalizeContextName(s.Context) == resolved.Context
	}
	return slices.Contains(s.splitVariables(), resolved.Variables)
}

func (s Source) splitVariables() []string {
	return strings.Fields(strings.ReplaceAll(s.Variables, ",", " "))
}

func isVariableName(name string) bool {
	return strings.Trim(name, alphanumerics+"_") == "" && !strings.ContainsAny(name[:1], "0123456789")
}

// nonEmptyValue keeps `--context "$UNSET"` from falling back to another team's token.
type nonEmptyValue string

func (v *nonEmptyValue) String() string { return string(*v) }
func (v *nonEmptyValue) Type() string   { return "string" }

func (v *nonEmptyValue) Set(value string) error {
	if strings.Trim(value, ", \t\r\n") == "" {
		return clierror.New(clierror.InvalidInput, "it is empty")
	}
	*v = nonEmptyValue(value)
	return nil
}
