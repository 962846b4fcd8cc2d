package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"doks-auth/internal/clierror"
	"doks-auth/internal/resolve"
	"doks-auth/internal/terraform/adopt"
	"doks-auth/internal/terraform/flags"
	"doks-auth/internal/terraform/generate"
)

// arguments maps each flag of a command line to its values. The key nameArgument holds NAME.
type arguments map[string][]string

const nameArgument = ""

var (
	selectionFlags   = []string{nameArgument, "resource", "id", "name-from"}
	tokenSourceFlags = []string{"token-file", "token-env", "token-command", "context"}
	cloudFlags       = []string{"host", "ca", "login"}
)

func parseArguments(args []string) (flags.Values, arguments, error) {
	var values flags.Values
	flagSet := pflag.NewFlagSet("terraform", pflag.ContinueOnError)
	values.Bind(flagSet)
	if err := flagSet.Parse(args); err != nil {
		return values, nil, newUsageError("%v", err)
	}
	parsed := arguments{}
	if flagSet.NArg() > 0 {
		parsed[nameArgument] = flagSet.Args()[:1]
	}
	flagSet.Visit(func(flag *pflag.Flag) { parsed[flag.Name] = []string{flag.Value.String()} })
	if flagSet.Changed("providers") {
		parsed["providers"] = []string{strings.Join(values.Providers, ",")}
	}
	parsed.setIfNotEmpty("login", values.Login...)
	parsed.setIfNotEmpty("region", values.Region)
	return values, parsed, nil
}

// parseHeader returns the arguments of the command that wrote file.
func parseHeader(file adopt.GeneratedFile) (arguments, error) {
	words, err := shellquote.Split(file.Command)
	if index := slices.Index(words, "terraform"); err == nil && index > 0 {
		if _, parsed, err := parseArguments(slices.Concat(words[1:index], words[index+1:])); err == nil {
			return parsed, nil
		}
	}
	return nil, clierror.New(clierror.InvalidInput, "%s:1: cannot parse the command that wrote the file", file.Path).
		WithHint("restore that line, or delete the file and pass its flags again")
}

func (a arguments) get(name string) string { return strings.Join(a[name], ",") }

func (a arguments) hasAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return a[name] != nil })
}

// setIfNotEmpty leaves the flag as it is for an empty value.
func (a arguments) setIfNotEmpty(name string, values ...string) {
	if strings.Join(values, "") != "" {
		a[name] = values
	}
}

func (a arguments) omit(names ...string) arguments {
	remaining := maps.Clone(a)
	for _, name := range names {
		delete(remaining, name)
	}
	return remaining
}

// format returns the arguments in one fixed order, so that equal arguments give an equal header.
func (a arguments) format() []string {
	var args []string
	if a.get("write") == "true" {
		args = append(args, "--write")
	}
	for _, name := range slices.Sorted(maps.Keys(a.omit("write"))) {
		for _, value := range a[name] {
			switch name {
			case nameArgument:
				args = append(args, value)
			case "sso", "dry-run":
				args = append(args, "--"+name+strings.TrimSuffix("="+value, "=true"))
			default:
				args = append(args, "--"+name, value)
			}
		}
	}
	return args
}

func (a arguments) formatCommand() string {
	return clierror.FormatCommand(append([]string{"terraform"}, a.format()...)...)
}

// formatHint returns the command line with the given pairs of a flag and a value in place of the current ones.
func (a arguments) formatHint(pairs ...string) string {
	hint := maps.Clone(a)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == "resource" {
			hint = hint.omit(selectionFlags...)
		}
		hint[pair[0]] = pair[1:]
	}
	return hint.formatCommand()
}

// newRequest validates the arguments and converts them.
func (a arguments) newRequest() (adopt.Request, error) {
	// An unset shell variable must not pass for an omitted flag, which could remove the guard.
	for _, name := range []string{"resource", "id", "name-from", "command", "host", "ca", "providers"} {
		if a[name] != nil && strings.TrimSpace(a.get(name)) == "" {
			return adopt.Request{}, newUsageError("--%s is empty", name)
		}
	}
	values, _, err := parseArguments(a.format())
	if err != nil {
		return adopt.Request{}, err
	}
	options := generate.Options{
		Resource: strings.TrimSpace(values.Resource), ID: strings.TrimSpace(values.ID), NameFrom: values.NameFrom,
		Selector: resolve.Selector{Region: values.Region}, Source: values.Source,
		Host: values.Host, CA: values.CA, Login: values.Login, Alias: values.Alias, Program: values.Program,
	}
	if a[nameArgument] != nil {
		options.Selector, err = resolve.ParseSelector(a.get(nameArgument), values.Region)
		if err != nil {
			return adopt.Request{}, err
		}
	}
	for _, name := range []string{"sso", "sso-port"} {
		if a[name] != nil {
			options.LoginArgs = append(options.LoginArgs, "--"+name+"="+a.get(name))
		}
	}
	providers, err := parseProviders(values.Providers)
	return adopt.Request{Options: options, Providers: providers, FormatCommand: a.formatHint}, err
}

func parseProviders(typedNames []string) ([]string, error) {
	var names []string
	for _, typed := range typedNames {
		name := strings.ToLower(strings.TrimSpace(typed))
		if generate.GetDefaultRequirement(name).Name == "" {
			return nil, clierror.New(clierror.InvalidInput, "unknown provider %q", name).
				WithHint("--providers takes any of kubernetes, helm, helm2 and kubectl")
		}
		names = append(names, name)
	}
	if slices.Contains(names, "helm") && slices.Contains(names, "helm2") {
		return nil, clierror.New(clierror.InvalidInput, "helm and helm2 are two versions of one provider").
			WithHint("give helm2 only if yours is below version 3")
	}
	return names, nil
}

// formatHeader returns the command that writes the same file again. It includes what was detected from provider
// blocks, as the edits remove that from them.
func (a arguments) formatHeader(result adopt.Result) string {
	options := result.Options
	header := a.omit("dry-run", "resource")
	header["write"] = []string{"true"}
	header.setIfNotEmpty("resource", result.Address)
	header.setIfNotEmpty("resource", options.Resource)
	if !header.hasAny(selectionFlags) {
		header.setIfNotEmpty(nameArgument, options.Selector.Name)
		header.setIfNotEmpty("name-from", options.NameFrom)
	}
	header.setIfNotEmpty("host", options.Host)
	header.setIfNotEmpty("ca", options.CA)
	header.setIfNotEmpty("login", options.Login...)
	return header.formatCommand()
}
