// Package entry parses and formats the exec arguments of a kubeconfig entry. It does no I/O.
package entry

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/execcredential"
	"doks-auth/internal/kubeconfig"
	"doks-auth/internal/resolve"
	"doks-auth/internal/token"
)

const (
	// Program is the name of this binary.
	Program            = "doks-auth"
	defaultInstallHint = "doks-auth was not found. Install it, then run: doks-auth kubeconfig sync"
)

// Kind identifies what wrote an entry.
type Kind int

const (
	// KindManaged was written by doks-auth, and records its cluster.
	KindManaged Kind = iota
	// KindManual runs doks-auth, but was written by hand.
	KindManual
	// KindDoctl was written by doctl.
	KindDoctl
)

// Entry is a kubeconfig user that authenticates to a DigitalOcean cluster, through doks-auth or doctl.
type Entry struct {
	Kind    Kind
	Command string
	// WrapperArgs come before the arguments of doks-auth, if Command is a wrapper.
	WrapperArgs []string
	Selector    resolve.Selector
	Source      apitoken.Source
	Flags       token.Flags
	Saved       Saved
	Env         []kubeconfig.Variable
	// UnsupportedReason is why an entry of doctl's cannot be converted.
	UnsupportedReason string

	// flagArgs are the arguments other than the selector, the source and Saved, as FormatFlag writes them.
	flagArgs []string
	// customInstallHint is an installHint that the user wrote.
	customInstallHint string
}

// IsPortable reports whether the entry is managed and holds nothing of this machine or this API token.
func (e Entry) IsPortable() bool {
	return e.Kind == KindManaged && e.Saved.ID != "" && e.Saved.TokenFingerprint == ""
}

// Parse reads an exec plugin that runs doks-auth token, directly or through a wrapper.
func Parse(exec kubeconfig.Exec) (Entry, bool) {
	wrapperArgs, args, found := splitArgs(exec)
	if !found {
		return Entry{}, false
	}
	e := Entry{Command: exec.Command, Env: exec.Env, WrapperArgs: wrapperArgs}
	if !strings.HasPrefix(exec.InstallHint, Program+" ") {
		e.customInstallHint = exec.InstallHint
	}
	var apiFlags token.APIFlags
	flags := newSilentFlagSet()
	apiFlags.BindFlags(flags)
	e.Flags.BindFlags(flags)
	e.Saved.BindFlags(flags)
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		previousSource := apiFlags.Source
		err := flags.Set(flag.Name, value)
		if !flag.Hidden && flag.Name != "region" && previousSource == apiFlags.Source {
			e.flagArgs = append(e.flagArgs, FormatFlag(flag, value))
		}
		return err
	})
	if err != nil || flags.NArg() != 1 {
		return Entry{}, false
	}
	e.Source = apiFlags.Source
	e.Selector, err = resolve.ParseSelector(flags.Arg(0), apiFlags.Region)
	if e.Saved.ID == "" {
		e.Kind = KindManual
	}
	runsProgram := e.Kind == KindManaged || IsProgram(exec.Command) || slices.ContainsFunc(wrapperArgs, IsProgram)
	return e, err == nil && runsProgram
}

// splitArgs separates a wrapper's arguments from those of doks-auth, which may have flags before the verb.
func splitArgs(exec kubeconfig.Exec) (wrapperArgs, args []string, found bool) {
	verbIndex := slices.Index(exec.Args, "token")
	if verbIndex < 0 {
		return nil, nil, false
	}
	start := slices.IndexFunc(exec.Args[:verbIndex], IsProgram) + 1
	if start == 0 && !IsProgram(exec.Command) || !strings.HasPrefix(exec.Args[start], "-") {
		start = verbIndex
	}
	return exec.Args[:start:start], slices.Concat(exec.Args[start:verbIndex], exec.Args[verbIndex+1:]), true
}

// IsProgram reports whether path, of any operating system, names this binary.
func IsProgram(path string) bool {
	return strings.TrimSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".exe") == Program
}

func newSilentFlagSet() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// FormatFlag writes a flag with its value as one argument.
func FormatFlag(flag *pflag.Flag, value string) string {
	if value != "" && value == flag.NoOptDefVal {
		return "--" + flag.Name
	}
	return "--" + flag.Name + "=" + value
}

// WithFlags returns the entry with flags of token added or changed. They are as FormatFlag writes them.
func (e Entry) WithFlags(args ...string) Entry {
	e.flagArgs = slices.Clone(e.flagArgs)
	for _, arg := range args {
		e.flagArgs = upsert(e.flagArgs, arg, func(arg string) string {
			name, _, _ := strings.Cut(arg, "=")
			return name
		})
	}
	flags := newSilentFlagSet()
	e.Flags.BindFlags(flags)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	_ = flags.Parse(e.flagArgs) // each has been parsed before
	return e
}

// WithVariable returns the entry with an environment variable added or changed.
func (e Entry) WithVariable(variable kubeconfig.Variable) Entry {
	e.Env = upsert(slices.Clone(e.Env), variable, func(v kubeconfig.Variable) string { return v.Name })
	return e
}

// upsert replaces the last element that has item's key, or else appends item.
func upsert[T any](list []T, item T, getKey func(T) string) []T {
	for i := range slices.Backward(list) {
		if getKey(list[i]) == getKey(item) {
			list[i] = item
			return list
		}
	}
	return append(list, item)
}

// FormatExec returns the exec plugin that Parse reads back as e.
func (e Entry) FormatExec() kubeconfig.Exec {
	return kubeconfig.Exec{
		APIVersion: execcredential.V1,
		Command:    e.Command,
		Args: slices.Concat(
			e.WrapperArgs, []string{"token"}, e.Selector.Args(), e.Source.Args(), e.flagArgs, e.Saved.formatArgs()),
		Env:         e.Env,
		InstallHint: cmp.Or(e.customInstallHint, defaultInstallHint),
	}
}
