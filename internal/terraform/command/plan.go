package command

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/terraform/adopt"
	"doks-auth/internal/terraform/environment"
	"doks-auth/internal/terraform/generate"
)

// plan is all that one command changes in the current directory.
type plan struct {
	// configuration is the text of the first generated file, and clusters describes the cluster of each.
	configuration string
	clusters      []string
	// edits change the user's files. generated has only the generated files that are missing or out of date.
	edits, generated []adopt.Change
	warnings         []string
}

// invocation is the arguments for one cluster, and the generated file that it replaces.
type invocation struct {
	arguments arguments
	previous  adopt.GeneratedFile
}

func newPlan(ctx context.Context, given arguments) (*plan, error) {
	configuration, err := adopt.Load(ctx, ".")
	if err != nil {
		return nil, err
	}
	invocations, err := listInvocations(given, configuration.GeneratedFiles())
	if err != nil {
		return nil, err
	}
	p, adoption := &plan{}, adopt.NewAdoption(configuration)
	for _, i := range invocations {
		if err := p.addCluster(ctx, adoption, i); err != nil {
			return nil, err
		}
	}
	p.warnings = adoption.Warnings
	p.edits, err = adoption.ListChanges(ctx)
	if err != nil {
		return nil, err
	}
	return p, p.removeStaleChecksums(ctx)
}

var lockEntryPattern = regexp.MustCompile(
	`(?ms)(^\r?\n)?^provider "` + regexp.QuoteMeta(environment.ProviderSource) + `" \{.*?^\}\r?\n`)

// removeStaleChecksums removes the provider's lock entry if a launcher changes, as init would reject the launcher.
func (p *plan) removeStaleChecksums(ctx context.Context) error {
	changesLauncher := slices.ContainsFunc(p.generated, func(c adopt.Change) bool {
		return c.IsExecutable && c.Before != nil && !bytes.Equal(c.Before, c.After)
	})
	if !changesLauncher {
		return nil
	}
	lock, err := adopt.NewChange(ctx, ".", ".terraform.lock.hcl", nil)
	if err == nil && lockEntryPattern.Match(lock.Before) {
		lock.After = lockEntryPattern.ReplaceAll(lock.Before, nil)
		p.edits = append(p.edits, lock)
	}
	return err
}

// listInvocations repeats the command in each generated file's header, unless the given arguments select a cluster.
func listInvocations(given arguments, files []adopt.GeneratedFile) ([]invocation, error) {
	var invocations []invocation
	selectsCluster := given.hasAny(selectionFlags)
	for _, file := range files {
		recorded, err := parseHeader(file)
		if err != nil {
			return nil, err
		}
		if (selectsCluster || given["alias"] != nil) && recorded.get("alias") != given.get("alias") {
			continue
		}
		merged := recorded.omit("write")
		if given.hasAny(tokenSourceFlags) {
			merged = merged.omit(tokenSourceFlags...)
		}
		if selectsCluster {
			// Only the header still has the endpoint and credentials that were copied from a provider block.
			isSameCluster := given["resource"] != nil &&
				strings.HasPrefix(recorded.get("resource"), given.get("resource"))
			maps.DeleteFunc(merged, func(name string, _ []string) bool {
				return !isSameCluster || !slices.Contains(cloudFlags, name)
			})
		}
		maps.Copy(merged, given)
		invocations = append(invocations, invocation{merged, file})
	}
	if len(invocations) == 0 {
		return []invocation{{arguments: given}}, nil
	}
	return invocations, nil
}

func (p *plan) addCluster(ctx context.Context, adoption *adopt.Adoption, i invocation) error {
	request, err := i.arguments.newRequest()
	if err != nil {
		return err
	}
	request.Previous = i.previous
	result, err := adoption.AddCluster(request)
	if err != nil {
		return err
	}
	result.Options.Command = i.arguments.formatHeader(result)
	files, err := generate.Generate(result.Options)
	if err != nil {
		return err
	}
	if i.previous.Path != "" {
		files[0].Path = i.previous.Path
	}
	if p.configuration == "" {
		p.configuration = files[0].Content
	}
	p.clusters = append(p.clusters, describeCluster(result))
	for _, file := range files {
		if err := p.addGeneratedFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func describeCluster(result adopt.Result) string {
	for _, expression := range []string{result.Address, result.Options.ID, result.Options.Resource} {
		if expression != "" {
			return expression
		}
	}
	return result.Options.NameFrom + result.Options.Selector.Name + ", in another state"
}

func (p *plan) addGeneratedFile(ctx context.Context, file generate.File) error {
	change, err := adopt.NewChange(ctx, ".", filepath.FromSlash(file.Path), []byte(file.Content))
	if err != nil {
		return err
	}
	change.IsExecutable = file.Mode&0o100 != 0
	if filepath.Ext(file.Path) == ".tf" {
		if len(change.Before) > 0 && !adopt.IsGenerated(change.Before) {
			return clierror.New(clierror.InvalidInput, "%s exists, and doks-auth did not write it", file.Path).
				WithHint("rename that file")
		}
		// Git can check the file out with CRLF.
		if bytes.Contains(change.Before, []byte("\r\n")) {
			change.After = bytes.ReplaceAll(change.After, []byte("\n"), []byte("\r\n"))
		}
	}
	info, err := os.Stat(change.Path)
	lacksMode := err == nil && change.IsExecutable && info.Mode()&0o100 == 0 && runtime.GOOS != "windows"
	isPlanned := slices.ContainsFunc(p.generated, func(other adopt.Change) bool { return other.Path == change.Path })
	if !isPlanned && (lacksMode || !bytes.Equal(change.Before, change.After)) {
		p.generated = append(p.generated, change)
	}
	return nil
}
