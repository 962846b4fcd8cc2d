package cli

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
	"doks-auth/internal/terraform/plancheck"
)

// maxListedResources keeps the text report short. --json lists every resource.
const maxListedResources = 50

func (a *app) newCheckPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check-plan [FILE]",
		Short: "Report whether a Terraform plan destroys a cluster or loses its objects",
		Long: `Read the output of terraform show -json, from FILE or stdin, and exit with 10 on a danger.

Replacing or deleting a cluster is a danger, unless the plan is a destroy or
doks_auth_replace is that cluster's ID. So is anything that would fail the apply,
or be missing after it. It needs no network and no API token.`,
		Example: "  terraform plan -out=tfplan && terraform show -json tfplan | doks-auth check-plan",
		Args:    requireArgCount(0, 1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print the findings as JSON")
	allowFlag := cmd.Flags().StringSlice("allow", nil, "accept the dangers of this `KIND`, or of several with commas")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		allowed, err := parseFindingKinds(*allowFlag)
		if err != nil {
			return err
		}
		findings, err := a.checkPlan(cmd.Context(), args, allowed)
		if err != nil {
			return err
		}
		var dangers []plancheck.Kind
		for _, f := range findings {
			if f.IsDanger && !slices.Contains(dangers, f.Kind) {
				dangers = append(dangers, f.Kind)
			}
		}
		if *asJSON {
			err = json.MarshalEncode(jsontext.NewEncoder(a.process.Stdout, jsontext.AllowInvalidUTF8(true)), struct {
				HasDanger bool                `json:"danger"`
				Findings  []plancheck.Finding `json:"findings"`
			}{len(dangers) > 0, findings})
		} else {
			a.printFindings(findings, dangers)
		}
		if err == nil && len(dangers) > 0 {
			return reportedError(clierror.UnsafePlan)
		}
		return err
	}
	return cmd
}

func parseFindingKinds(names []string) ([]plancheck.Kind, error) {
	var kinds []plancheck.Kind
	for _, name := range names {
		kind := plancheck.Kind(strings.ToLower(strings.TrimSpace(name)))
		if !slices.Contains(plancheck.Kinds, kind) {
			return nil, clierror.New(clierror.InvalidInput, "--allow: unknown kind %q", name).
				WithHint("the kinds are %s", joinKinds(plancheck.Kinds, ", "))
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func joinKinds(kinds []plancheck.Kind, separator string) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, separator)
}

func (a *app) checkPlan(ctx context.Context, args []string, allowed []plancheck.Kind) ([]plancheck.Finding, error) {
	if len(args) == 0 || args[0] == "-" {
		if isTerminal(a.process.Stdin) {
			return nil, plancheck.NewInputError("stdin", "it is a terminal")
		}
		return plancheck.Check("stdin", a.process.Stdin, allowed)
	}
	file, err := fsutil.Open(ctx, args[0], plancheck.MaxSize)
	if err != nil {
		return nil, plancheck.NewInputError(args[0], fsutil.DescribeError(err))
	}
	defer file.Close()
	return plancheck.Check(args[0], file, allowed)
}

func (a *app) printFindings(findings []plancheck.Finding, dangers []plancheck.Kind) {
	if len(findings) == 0 {
		a.printLine("ok: this plan destroys no cluster")
	}
	for _, f := range findings {
		label := "note"
		if f.IsDanger {
			label = "DANGER"
		} else if f.IsAllowed {
			label = "allowed"
		}
		a.printLine("%s: %s [%s]", label, f.Summary, f.Kind)
		if f.Uncertainty != "" {
			a.printLine("  They may be in another cluster: %s.", f.Uncertainty)
		}
		for _, group := range f.Groups {
			for _, address := range group.Resources[:min(len(group.Resources), maxListedResources)] {
				a.printLine("  - %s", address)
			}
			if omittedCount := len(group.Resources) - maxListedResources; omittedCount > 0 {
				a.printLine("  - and %d more, which --json lists", omittedCount)
			}
			for _, line := range group.Advice {
				a.printLine("  %s", line)
			}
		}
	}
	if len(dangers) > 0 {
		a.printLine("")
		a.printLine("To accept the dangers, add: --allow %s", joinKinds(dangers, ","))
	}
}
