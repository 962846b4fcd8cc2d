//go:build e2e && linux

package bench_test

import (
	"encoding/json/jsontext"
	"fmt"
	"os"
	"strings"
	"testing"

	"doks-auth/internal/dev/testenv"
)

func BenchmarkCheckPlan(b *testing.B) {
	u := testenv.NewUser(b)
	var subjects []subject
	for _, resourceCount := range []int{10_000, 100_000, 100} {
		plan := buildLargePlan(u, resourceCount)
		subjects = append(subjects, subject{
			name: fmt.Sprintf("%d resources, %.1f MB", resourceCount, float64(len(plan))/1e6), user: u, exit: 10,
			command: []string{testenv.Binary, "check-plan", u.WriteFile(fmt.Sprint("plan-", resourceCount), plan)},
		})
	}
	compareSubjects(b, 3, subjects...)
}

// BenchmarkCheckPlanManyClusters replaces every cluster. The provider's host is a local, so any may hold a resource.
func BenchmarkCheckPlanManyClusters(b *testing.B) {
	u := testenv.NewUser(b)
	var subjects []subject
	for _, clusterCount := range []int{300, 3000} {
		plan := buildManyClustersPlan(clusterCount, 100*clusterCount)
		args := []string{"check-plan", "--json", u.WriteFile(fmt.Sprint("plan-", clusterCount), plan)}
		report := u.Run("doks-auth", args...).Stdout
		subjects = append(subjects, subject{
			name: fmt.Sprintf("%d clusters, %d resources, %.1f MB in, %.1f MB out",
				clusterCount, 100*clusterCount, float64(len(plan))/1e6, float64(len(report))/1e6),
			user: u, exit: 10, command: append([]string{testenv.Binary}, args...),
		})
	}
	compareSubjects(b, 3, subjects...)
}

func buildManyClustersPlan(clusterCount, resourceCount int) string {
	var changes, state []string
	addResource := func(resourceType, provider string, index int, actions string) {
		header := fmt.Sprintf(`{"address":"%s.this[%d]","mode":"managed","type":%[1]q,"provider_name":%[3]q`,
			resourceType, index, provider)
		values := fmt.Sprintf(`{"id":"%d","name":"name-%[1]d"}`, index)
		changes = append(changes,
			fmt.Sprintf(`%s,"change":{"actions":[%s],"before":%s,"after":%[3]s}}`, header, actions, values))
		state = append(state, header+`,"values":`+values+"}")
	}
	for index := range clusterCount {
		addResource("digitalocean_kubernetes_cluster", "digitalocean/digitalocean", index, `"delete","create"`)
	}
	for index := range resourceCount {
		addResource("kubernetes_config_map_v1", "hashicorp/kubernetes", index, `"no-op"`)
	}
	return fmt.Sprintf(`{"format_version":"1.2","planned_values":{},"resource_changes":[%s],
"prior_state":{"values":{"root_module":{"resources":[%s]}}},
"configuration":{"provider_config":{
"kubernetes":{"name":"kubernetes","expressions":{"host":{"references":["local.host"]}}}}}}`,
		strings.Join(changes, ","), strings.Join(state, ","))
}

// buildLargePlan repeats a resource of a real plan under resourceCount names, in each part of the plan that has it.
func buildLargePlan(u testenv.User, resourceCount int) string {
	content, err := os.ReadFile(testenv.Root + "/testdata/plans/unrefreshed.terraform.json")
	u.RequireNoError(err)
	var plan strings.Builder
	rest := string(content)
	for {
		start := strings.Index(rest, `{"address":"helm_release.app"`)
		if start < 0 {
			return plan.String() + rest
		}
		object, err := jsontext.NewDecoder(strings.NewReader(rest[start:])).ReadValue()
		u.RequireNoError(err)
		plan.WriteString(rest[:start])
		for index := range resourceCount {
			address := fmt.Sprint("helm_release.app", index)
			plan.WriteString(strings.Replace(string(object), "helm_release.app", address, 1) + ",")
		}
		plan.Write(object)
		rest = rest[start+len(object):]
	}
}
