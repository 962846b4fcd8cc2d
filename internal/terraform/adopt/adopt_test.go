package adopt_test

import (
	"slices"
	"strings"
	"testing"
)

const (
	apiToken    = "dop_v1_0123456789abcdef0123456789abcdef"
	helmRelease = "\nresource \"helm_release\" \"app\" {}\n"
	// lookupProvider connects through a data source for the cluster var.name.
	lookupProvider = `
data "digitalocean_kubernetes_cluster" "found" { name = var.name }
provider "kubernetes" {
  host  = data.digitalocean_kubernetes_cluster.found.endpoint
  token = data.digitalocean_kubernetes_cluster.found.kube_config.0.token
}
`
	remoteModule = `module "k8s" { source = "example/k8s/cloud" }
-- .terraform/modules/modules.json --
{"Modules": [{"Key": "k8s", "Dir": ".terraform/modules/k8s"}]}
-- .terraform/modules/k8s/main.tf --`
)

var adoptionCases = []struct {
	name, stack, flags, warning string
	expected                    []string
}{
	{name: "only a cluster", stack: clusterResource, expected: []string{
		"doks-auth.tf: --write --resource digitalocean_kubernetes_cluster.this ",
		`doks-auth.tf: !provider "kubernetes"`, `doks-auth.tf: !provider "helm"`, "doks-auth_override.tf: !hashicorp",
	}},
	{name: "a provider without a block", stack: clusterResource + helmRelease, expected: []string{
		`doks-auth.tf: provider "helm" {`, `doks-auth.tf: !provider "kubernetes"`,
		`doks-auth_override.tf: source = "hashicorp/helm", version = ">= 3.0.0"`,
	}},
	{name: "helm 2 in the lock file", stack: clusterResource + helmRelease + `-- .terraform.lock.hcl --
provider "registry.opentofu.org/hashicorp/helm" { version = "2.17.0" }`,
		expected: []string{`doks-auth.tf: provider "helm" { kubernetes {`}},
	{name: "helm 2 in a constraint", stack: clusterResource + helmRelease + `terraform {
  required_providers { helm = { source = "hashicorp/helm", version = ">= 2.9, < 3.0" } }
}`, expected: []string{`doks-auth.tf: provider "helm" { kubernetes {`, "doks-auth_override.tf: !helm"}},
	{name: "kubectl declared only in a module", stack: clusterResource + `module "apps" { source = "./apps" }
-- apps/main.tf --
terraform {
  required_providers { kubectl = { source = "gavinbunney/kubectl", version = "~> 1.19" } }
}
resource "kubectl_manifest" "app" {}`, expected: []string{
		`doks-auth.tf: provider "kubectl"`,
		`doks-auth_override.tf: source = "gavinbunney/kubectl", version = "~> 1.19"`,
	}},
	{name: "another local name", stack: clusterResource + `terraform {
  required_providers { k8s = { source = "hashicorp/kubernetes" } }
}` + strings.Replace(interpolatedProvider, `"kubernetes"`, `"k8s"`, 1),
		expected: []string{"main.tf: host = local.doks_auth.host"}},
	{name: "count", stack: `resource "digitalocean_kubernetes_cluster" "this" { count = var.enabled ? 1 : 0 }
provider "kubernetes" { host = one(digitalocean_kubernetes_cluster.this[*].endpoint) }`,
		expected: []string{"doks-auth.tf: --resource 'digitalocean_kubernetes_cluster.this[0]'", "main.tf: doks_auth"}},
	{name: "count from a variable", stack: `resource "digitalocean_kubernetes_cluster" "this" { count = var.clusters }
provider "kubernetes" { host = digitalocean_kubernetes_cluster.this[0].endpoint }`,
		expected: []string{"doks-auth.tf: --resource 'digitalocean_kubernetes_cluster.this[0]'", "main.tf: doks_auth"}},
	{name: "nested module with count", stack: `module "outer" {
  source = "./outer"
  count  = var.enabled ? 1 : 0
}
locals { outer = module.outer[0] }
provider "kubernetes" { host = local.outer.host }
-- outer/main.tf --
module "inner" { source = "../inner" }
output "host" { value = module.inner.host }
-- inner/main.tf --` + clusterResource + `output "host" { value = digitalocean_kubernetes_cluster.this.endpoint }`,
		expected: []string{
			"inner/doks-auth-module.tf: value = digitalocean_kubernetes_cluster.this ",
			"outer/doks-auth-module.tf: value = module.inner.doks_auth_cluster ",
			"doks-auth.tf: ((var.enabled ? 1 : 0) > 0 ? module.outer[0].doks_auth_cluster : null)",
			"main.tf: doks_auth.host",
		}},
	{name: "provider in a nested module", stack: clusterResource + `module "outer" {
  source = "./outer"
  name   = digitalocean_kubernetes_cluster.this.name
}
-- outer/main.tf --
module "inner" {
  source = "../../shared"
  name   = var.name
}
-- ../shared/main.tf --` + lookupProvider, warning: "run this command in each root module", expected: []string{
		"main.tf: doks_auth = local.doks_auth }", "outer/main.tf: doks_auth = var.doks_auth }",
		"outer/doks-auth-module.tf: ephemeral = true", "../shared/main.tf: host = var.doks_auth.host",
		`doks-auth.tf: !provider "kubernetes"`,
	}},
	{name: "module that another root has adopted", stack: clusterResource + `module "apps" { source = "./apps" }
-- apps/main.tf --
variable "doks_auth" {}
provider "helm" { kubernetes = var.doks_auth }`, expected: []string{"main.tf: doks_auth = local.doks_auth }"}},
	{name: "data source with the resource's name",
		stack:    `resource "digitalocean_kubernetes_cluster" "this" { name = var.name }` + lookupProvider,
		warning:  "data.digitalocean_kubernetes_cluster.found still stores a token",
		expected: []string{"doks-auth.tf: --resource digitalocean_kubernetes_cluster.this", "main.tf: doks_auth.host"}},
	{name: "reference with the resource prefix", stack: clusterResource +
		`provider "kubernetes" { host = resource.digitalocean_kubernetes_cluster.this.endpoint }`,
		expected: []string{"main.tf: doks_auth.host"}},
	{name: "cluster of another state", stack: lookupProvider, warning: "still stores a token",
		expected: []string{"doks-auth.tf: --write --name-from var.name ", "main.tf: doks_auth.host"}},
	{name: "cluster of another state, read in a module", stack: `module "apps" {
  source = "./apps"
  stage  = var.is_live ? "prod" : "test"
}
-- apps/main.tf --
variable "prefix" { default = "k8s" }
locals { name = "${var.prefix}-${var.stage}" }` + strings.Replace(lookupProvider, "var.name", "local.name", 1),
		warning:  "still stores a token",
		expected: []string{`doks-auth.tf: name = "${"k8s"}-${(var.is_live ? "prod" : "test")}"`}},
	{name: "NAME of a resource", stack: flatStack, flags: "prod",
		expected: []string{"doks-auth.tf: prod --resource digitalocean_kubernetes_cluster.this"}},
	{name: "kubeconfig written by the stack", stack: clusterResource + `
resource "local_file" "kubeconfig" { content = digitalocean_kubernetes_cluster.this.kube_config[0].raw_config }
provider "kubernetes" { config_path = local_file.kubeconfig.filename }`,
		expected: []string{"main.tf: config_path = local.doks_auth.config_path"}},
	{name: "module not installed", stack: `module "k8s" { source = "example/k8s/cloud" }`,
		flags: "--resource module.k8s", warning: "run terraform get",
		expected: []string{"doks-auth.tf: module.k8s.id", `doks-auth.tf: provider "helm"`}},
	{name: "alias for another cluster", stack: flatStack + `provider "kubernetes" {
  alias       = "other"
  config_path = "other.yaml"
}`, warning: "provider kubernetes.other is unchanged", expected: []string{`main.tf: config_path = "other.yaml"`}},
	{name: "unsupported provider", warning: "provider flux keeps its own connection", stack: flatStack +
		`provider "flux" { kubernetes = { host = digitalocean_kubernetes_cluster.this.endpoint } }`},

	{name: "token in a variable", stack: flatStack + `provider "digitalocean" { token = var.do_token }`,
		expected: []string{"doks-auth.tf: api_token = var.do_token"}},
	{name: "token of an aliased provider in a module", stack: `module "k8s" {
  source = "./k8s"
  token  = var.team_token
}
provider "digitalocean" { token = var.other_token }
-- k8s/main.tf --
provider "digitalocean" {
  alias = "team"
  token = var.token
}
resource "digitalocean_kubernetes_cluster" "this" { provider = digitalocean.team }`,
		expected: []string{"doks-auth.tf: api_token = var.team_token"}},
	{name: "token of a passed provider", stack: `module "k8s" {
  source    = "./k8s"
  providers = { digitalocean = digitalocean.team }
}
provider "digitalocean" { token = var.other_token }
provider "digitalocean" {
  alias = "team"
  token = var.team_token
}
-- k8s/main.tf --` + clusterResource, expected: []string{"doks-auth.tf: api_token = var.team_token"}},
	{name: "literal token", stack: flatStack + `provider "digitalocean" { token = "` + apiToken + `" }`,
		expected: []string{"doks-auth.tf: --token-file=main.tf", "doks-auth.tf: !" + apiToken}},
	{name: "token flag", stack: flatStack + `provider "digitalocean" { token = var.do_token }`,
		flags:    "--token-env TOKEN",
		expected: []string{"doks-auth.tf: --token-env=TOKEN", "doks-auth.tf: !do_token"}},

	{name: "AKS with kubelogin", flags: "--resource azurerm_kubernetes_cluster.this", stack: `
resource "azurerm_kubernetes_cluster" "this" {}
provider "kubernetes" {
  host = azurerm_kubernetes_cluster.this.kube_config[0].host
  exec {
    command = "kubelogin"
    args = [
      "get-token", # Entra ID
      var.server_id,
    ]
  }
}`, expected: []string{`doks-auth.tf: exec = concat(["kubelogin"], ["get-token", var.server_id,`}},
	{name: "AKS with the admin certificate", stack: `resource "azurerm_kubernetes_cluster" "this" {}
provider "kubernetes" {
  host               = azurerm_kubernetes_cluster.this.kube_admin_config[0].host
  client_certificate = base64decode(azurerm_kubernetes_cluster.this.kube_admin_config[0].client_certificate)
  client_key         = base64decode(azurerm_kubernetes_cluster.this.kube_admin_config[0].client_key)
}`, expected: []string{"doks-auth.tf: client_key = base64decode(azurerm_kubernetes_cluster.this.kube_admin_config"}},
	{name: "GKE in a remote module", stack: `provider "kubernetes" {
  host                   = "https://${module.k8s.endpoint}"
  cluster_ca_certificate = base64decode(module.k8s.ca)
  exec { command = "gke-gcloud-auth-plugin" }
}
` + remoteModule + `
resource "google_container_cluster" "primary" {}
locals { cluster_id = google_container_cluster.primary.id }
output "cluster_id" { value = local.cluster_id }
output "endpoint" { value = google_container_cluster.primary.endpoint }`, expected: []string{
		"doks-auth.tf: id = module.k8s.cluster_id", `doks-auth.tf: host = "https://${module.k8s.endpoint}"`,
	}},

	{name: "tofu files", stack: "-- main.tofu --" + flatStack, expected: []string{"main.tofu: doks_auth.host"}},
	{name: "override of other settings", stack: flatStack + `provider "digitalocean" { token = var.a }
-- a_override.tf --
provider "kubernetes" { ignore_labels = [] }
provider "digitalocean" { token = var.b }`,
		expected: []string{"main.tf: doks_auth.host", "a_override.tf: !doks_auth", "doks-auth.tf: api_token = var.b"}},
	{name: "cluster and token in JSON", stack: interpolatedProvider + `-- cluster.tf.json --
{"resource": {"digitalocean_kubernetes_cluster": {"this": {"name": "prod"}}},
 "provider": {"digitalocean": [{"token": "${var.do_token}"}]}}`,
		expected: []string{"main.tf: doks_auth.host", "doks-auth.tf: api_token = var.do_token "}},
	{name: "file of the previous release", stack: clusterResource + `
resource "helm_release" "app" { provider = helm.blue }
-- blue.tf --
# Written by: doks-auth terraform prod --alias=blue --providers helm2 --id 'digitalocean_kubernetes_cluster.this.id'
provider "helm" { alias = "blue" }`,
		expected: []string{"blue.tf: doksauth_guard", `blue.tf: provider "helm" { alias = "blue" kubernetes {`}},
}

func TestAdopt(t *testing.T) {
	for _, test := range adoptionCases {
		t.Run(test.name, func(t *testing.T) {
			enterStack(t, test.stack)
			stderr := requireAdoption(t, test.flags)
			if !strings.Contains(stderr, test.warning) || test.warning == "" && stderr != "" {
				t.Errorf("expected the warning %q, got %q", test.warning, stderr)
			}
			assertContents(t, test.expected...)
		})
	}
}

var rejectionCases = []struct{ name, stack, flags, message string }{
	{"no cluster", helmRelease, "", "no cluster resource"},
	{"syntax error", flatStack + "-- bad.tf --\n\nlocals {", "", "cannot parse bad.tf:2"},
	{"deep nesting", flatStack + "locals { a = " + strings.Repeat("[", 100_000), "", "nested more than"},
	{"recursive module", flatStack + `module "self" { source = "./" }`, "", "module calls exceed the limit"},
	{"missing module", flatStack + `module "a" { source = "./absent" }`, "", "cannot read absent"},
	{"module not installed", flatStack + `module "a" { source = "example/a/b" }`, "", "run: terraform get"},
	{"provider in a remote module", remoteModule + flatStack +
		`output "id" { value = digitalocean_kubernetes_cluster.this.id }`, "", "delete that provider block"},
	{"remote module without an ID", remoteModule + clusterResource, "", "has no output for the ID"},
	{"provider in JSON", clusterResource + `-- providers.tf.json --
{"provider": {"kubernetes": {"host": "${digitalocean_kubernetes_cluster.this.endpoint}"}}}`,
		"", "providers.tf.json:1: cannot edit"},
	{"override of the connection", flatStack + "-- override.tf --\nprovider \"kubernetes\" { token = var.token }",
		"", "override.tf:1 overrides the connection"},
	{"shadowed file", flatStack + "-- main.tofu --" + flatStack, "", "OpenTofu reads main.tofu instead"},
	{"the user's own doks-auth.tf", clusterResource + "-- doks-auth.tf --" + interpolatedProvider,
		"", "doks-auth did not write it"},
	{"unknown instance keys", `resource "digitalocean_kubernetes_cluster" "this" { for_each = var.clusters }`,
		"", `--resource 'digitalocean_kubernetes_cluster.this["KEY"]'`},
	{"index from a variable", `resource "digitalocean_kubernetes_cluster" "this" { count = 2 }
provider "kubernetes" { host = digitalocean_kubernetes_cluster.this[var.active].endpoint }`,
		"--resource digitalocean_kubernetes_cluster.this[0]", "do not show that it connects to this cluster"},
	{"NAME of another cluster", flatStack, "staging", "provider kubernetes connects to another cluster"},
	{"data source for another name", strings.Replace(lookupProvider, "var.name", `"shared"`, 1) + clusterResource,
		"--resource digitalocean_kubernetes_cluster.this --providers kubernetes", "connects to another cluster"},
	{"module shared by two clusters", `module "a" { source = "./k8s" }
module "b" { source = "./k8s" }
-- k8s/main.tf --` + flatStack, "--resource module.a", "module.b shares its provider blocks"},
	{"token from a module's data source", `module "k8s" { source = "./k8s" }
-- k8s/main.tf --
provider "digitalocean" { token = data.vault_generic_secret.do.data.token }` + clusterResource,
		"", "name its source with --token-env"},
	{"literal token in an expression", flatStack +
		`provider "digitalocean" { token = coalesce(var.token, "` + apiToken + `") }`,
		"", "cannot refer to this token"},
	{"GKE in another state", `data "google_container_cluster" "found" { name = "prod" }
provider "kubernetes" { host = data.google_container_cluster.found.endpoint }`, "", "only for DigitalOcean"},
}

func TestAdopt_Rejection(t *testing.T) {
	for _, test := range rejectionCases {
		t.Run(test.name, func(t *testing.T) {
			enterStack(t, test.stack)
			requireRejection(t, test.flags, test.message)
		})
	}
}

func TestAdopt_MisspeltResource(t *testing.T) {
	enterStack(t, flatStack+`resource "digitalocean_kubernetes_cluster" "other" {}`)
	for _, address := range []string{"digitalocean_kubernetes_cluster.tihs", "digitalocean_kubernetes_cluster.this[0]",
		"digitalocean_kubernets_cluster.this", "'not an address this'"} {
		suggested := requireRejection(t, "--resource "+address, "is not a cluster of this configuration")
		if len(suggested) != 1 || suggested[0] != "--resource digitalocean_kubernetes_cluster.this" {
			t.Fatalf("%s: got the suggestions %q", address, suggested)
		}
	}
	requireAdoption(t, "--resource digitalocean_kubernetes_cluster.this")
}

func TestAdopt_SeveralClusters(t *testing.T) {
	enterStack(t, `resource "digitalocean_kubernetes_cluster" "this" { for_each = toset(["blue", "green"]) }
provider "helm" { kubernetes = { host = digitalocean_kubernetes_cluster.this["green"].endpoint } }
provider "helm" {
  alias      = "old"
  kubernetes = { host = digitalocean_kubernetes_cluster.this["blue"].endpoint }
}`+lookupProvider)
	for _, flags := range requireRejection(t, "", "the configuration has 3 clusters") {
		requireAdoption(t, flags)
	}
	assertContents(t, `main.tf: provider "helm" { kubernetes = local.doks_auth_green }`,
		`main.tf: alias = "old" kubernetes = local.doks_auth_blue }`, "main.tf: host = local.doks_auth_found.host",
		`doks-auth-blue.tf: cluster.this["blue"]`, "doks-auth-found.tf: name = var.name")
}

func TestAdopt_EqualNamesInTwoTeams(t *testing.T) {
	const otherTeam = `
provider "digitalocean" {
  alias = "other"
  token = var.other_token
}
data "digitalocean_kubernetes_cluster" "other" {
  provider = digitalocean.other
  name     = var.name
}
provider "kubernetes" {
  alias = "other"
  host  = data.digitalocean_kubernetes_cluster.other.endpoint
}`
	managed := strings.Replace(flatStack, `"prod"`, "var.name", 1)
	for _, stack := range []string{managed, lookupProvider} {
		enterStack(t, stack+otherTeam)
		suggested := requireRejection(t, "", "the configuration has 2 clusters")
		otherIndex := slices.IndexFunc(suggested, func(flags string) bool { return strings.Contains(flags, "other") })
		requireAdoption(t, suggested[1-otherIndex])
		assertContents(t, "main.tf: host = data.digitalocean_kubernetes_cluster.other.endpoint")
		requireAdoption(t, suggested[otherIndex])
		assertContents(t, "main.tf: host = local.doks_auth_other.host",
			"doks-auth-other.tf: api_token = var.other_token")
	}
}

func TestAdopt_UnidentifiedProvider(t *testing.T) {
	const kubeconfigProvider = `provider "helm" { kubernetes = { config_path = "~/.kube/config" } }`
	for _, stack := range []string{flatStack, clusterResource} {
		for index, expected := range []string{"main.tf: !~/.kube/config", "main.tf: ~/.kube/config"} {
			enterStack(t, stack+kubeconfigProvider)
			requireAdoption(t, requireRejection(t, "", "do not show that it connects to this cluster")[index])
			assertContents(t, expected)
		}
	}
}

func TestAdopt_SecondRunDetectsNewProviders(t *testing.T) {
	enterStack(t, flatStack)
	requireAdoption(t, "--token-file token.txt --sso")
	writeFile(t, "helm.tf", helmRelease)
	requireAdoption(t, "--context team")
	assertContents(t, `doks-auth.tf: provider "helm"`, "doks-auth.tf: --sso ", "doks-auth.tf: --context=team",
		"doks-auth.tf: !token.txt")

	writeFile(t, "doks-auth.tf", strings.ReplaceAll(readFile(t, "doks-auth.tf"), "\n", "\r\n"))
	if diff, stderr, exitCode := runCommand(t, "--dry-run"); diff != "" || exitCode != 0 {
		t.Errorf("expected no change to a checkout with CRLF, got:\n%s%s", diff, stderr)
	}
}
