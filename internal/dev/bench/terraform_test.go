//go:build e2e && linux

package bench_test

import (
	"os"
	"testing"

	"doks-auth/internal/dev/testenv"
)

// BenchmarkTerraformPlan times a plan that changes nothing, over a real API server.
func BenchmarkTerraformPlan(b *testing.B) {
	kubernetes, err := testenv.StartKubernetes()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(kubernetes.Stop)
	interpolated, err := os.ReadFile(testenv.Root + "/docs/examples/interpolated.tf")
	if err != nil {
		b.Fatal(err)
	}
	var subjects []subject
	for _, name := range []string{"interpolated", "generated"} {
		u := kubernetes.NewUser(b).InTerraformDirectory("docs/examples/flat").WithEnv("GOGC", "")
		if name == "interpolated" {
			u.WriteFile("doks-auth.tf", string(interpolated))
		} else {
			u.RequireSuccess("doks-auth", "terraform", "--write")
		}
		u.RequireSuccess("terraform", "init")
		u.RequireSuccess("terraform", "apply", "-auto-approve")
		setAPILatency(u)
		subjects = append(subjects,
			subject{name: name, user: u, command: []string{"terraform", "plan", "-detailed-exitcode"}})
	}
	compareSubjects(b, 9, subjects...)
}
