package generate

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"doks-auth/internal/clierror"
)

var dataSourcePattern = regexp.MustCompile(`(^|[^\w.-])data\.`)

func isEmptyOrMatches(value, pattern string) bool {
	return value == "" || regexp.MustCompile(`^(?:`+pattern+`)$`).MatchString(value)
}

// validate rejects text that would be code where a name is expected, and options that would weaken the guard.
func (o Options) validate() error {
	switch {
	case strings.ContainsFunc(o.Command+o.Program, unicode.IsControl) || !utf8.ValidString(o.Command):
		return clierror.New(clierror.InvalidInput, "an argument holds a line break or another control character").
			WithHint("remove it")
	case strings.Contains(o.Program, `"`):
		return clierror.New(clierror.InvalidInput, "--command holds a double quote, which a launcher cannot escape").
			WithHint("move the binaries to another directory")
	case !isEmptyOrMatches(o.Resource, instanceAddress):
		return clierror.New(clierror.InvalidInput,
			"--resource %q is not the address of a cluster or a module", o.Resource).
			WithHint("give digitalocean_kubernetes_cluster.NAME, or module.NAME for a module with the output id").
			WithHint("for any other module, give the cluster's ID, as in --id module.NAME.cluster_id").
			WithHint("leave both out for a cluster that another state manages")
	case dataSourcePattern.MatchString(o.ID):
		return clierror.New(clierror.InvalidInput,
			"--id comes from a data source, whose result can be unknown while the cluster stays").
			WithHint("take it from the cluster's resource, or leave --id out for a cluster that another state manages")
	case !isEmptyOrMatches(o.Alias, identifier):
		return clierror.New(clierror.InvalidInput, "--alias %q is not a Terraform name", o.Alias).
			WithHint("start with a letter, and go on with letters, digits, _ and -")
	case o.Alias == "this" || o.Alias == "guard" || strings.HasPrefix(o.Alias, "guard_"):
		return clierror.New(clierror.InvalidInput, "--alias %q is a name that the generated file uses", o.Alias).
			WithHint("choose another alias")
	}
	if err := cmp.Or(
		validateExpression("--id", o.ID),
		validateExpression("--name-from", o.NameFrom),
		validateExpression("the cluster", o.Cluster),
		validateExpression("the API token", o.APIToken),
	); err != nil {
		return err
	}
	if o.isOtherCloud() {
		return o.validateCloud()
	}
	if o.formatCluster() == "" && o.Selector.Name == "" && o.NameFrom == "" {
		return clierror.New(clierror.InvalidInput, "the cluster's name is missing").
			WithHint("give --resource or --id for a cluster of this state").
			WithHint("for a cluster of another state, give NAME, or an expression, as in --name-from var.cluster_name")
	}
	return o.Source.ValidatePersistent()
}

func validateExpression(flag, expression string) error {
	// A single word is more likely a name that was meant as text.
	if expression != "" && (!isExpression(expression) || isEmptyOrMatches(expression, `[\w-]+`)) {
		return clierror.New(clierror.InvalidInput, "%s is not one Terraform expression: %s", flag, expression).
			WithHint("put it in single quotes, so that the shell does not interpret its quotes and brackets")
	}
	return nil
}
