package provider

import (
	"strings"
	"testing"
)

func TestSkipsRefresh(t *testing.T) {
	for _, test := range []struct {
		args, variable string
		expected       bool
	}{
		{"terraform destroy", "", false},
		{"terraform destroy -refresh=false", "", true},
		{"terraform apply -destroy --refresh=0", "", true},
		{"terraform destroy -var refresh=false", "", false},
		{"terraform destroy", "TF_CLI_ARGS", true},
		{"terraform destroy", "TF_CLI_ARGS_destroy", true},
		{"terraform destroy", "TF_CLI_ARGS_plan", false},
		{"terraform destroy -refresh", "TF_CLI_ARGS_destroy", false},
	} {
		env := map[string]string{test.variable: "-no-color -refresh=false"}
		s := session{terraformArgs: strings.Fields(test.args), getenv: func(name string) string { return env[name] }}
		if s.skipsRefresh() != test.expected {
			t.Errorf("%q with -refresh=false in $%s: expected %t", test.args, test.variable, test.expected)
		}
	}
}
