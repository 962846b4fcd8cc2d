//go:build e2e && linux

package bench_test

import (
	"fmt"
	"strings"
	"testing"

	"doks-auth/internal/dev/testenv"
)

const filesPerModule = 20

// BenchmarkAdopt plans the adoption of a configuration in which every module has a provider block to edit.
func BenchmarkAdopt(b *testing.B) {
	var subjects []subject
	for _, fileCount := range []int{200, 2000, 8000} {
		u := testenv.NewUser(b).ForTerraform()
		writeModules(u, fileCount/filesPerModule)
		subjects = append(subjects, subject{
			name: fmt.Sprintf("%d files", fileCount), user: u,
			command: []string{testenv.Binary, "terraform", "--dry-run"},
		})
	}
	compareSubjects(b, 3, subjects...)
}

func writeModules(u testenv.User, moduleCount int) {
	var root strings.Builder
	root.WriteString(`resource "digitalocean_kubernetes_cluster" "this" { name = "prod" }` + "\n")
	for module := range moduleCount {
		fmt.Fprintf(&root, `module "app%d" {
  source = "./app%[1]d"
  host   = digitalocean_kubernetes_cluster.this.endpoint
}
`, module)
		u.WriteFile(fmt.Sprintf("app%d/provider.tf", module), `provider "kubernetes" { host = var.host }`)
		for file := range filesPerModule - 1 {
			var resources strings.Builder
			for resource := range 10 {
				fmt.Fprintf(&resources, `resource "kubernetes_config_map_v1" "settings_%d_%d" {
  metadata { name = "settings-%[1]d-%[2]d" }
  data = { host = var.host }
}
`, file, resource)
			}
			u.WriteFile(fmt.Sprintf("app%d/settings%d.tf", module, file), resources.String())
		}
	}
	u.WriteFile("main.tf", root.String())
}
