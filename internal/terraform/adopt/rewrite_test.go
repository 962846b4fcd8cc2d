package adopt_test

import (
	"strings"
	"testing"
)

const connectionLines = `  host                   = local.doks_auth.host
  cluster_ca_certificate = local.doks_auth.cluster_ca_certificate
  token                  = local.doks_auth.token
  config_path            = local.doks_auth.config_path
  exec {
    api_version = local.doks_auth.exec.api_version
    command     = local.doks_auth.exec.command
    args        = local.doks_auth.exec.args
    env         = local.doks_auth.exec.env
  }
`

var rewriteCases = []struct{ name, before, after string }{
	{"settings and comments stay", `# The cluster.
provider "kubernetes" {
  # From the resource.
  host = CLUSTER.endpoint # public
  cluster_ca_certificate = base64decode(
    # PEM
    CLUSTER.kube_config[0].cluster_ca_certificate
  )

  exec {
    command = "doctl" // on PATH
  }

  ignore_annotations = ["^example"] # set by a controller
  experiments {}
}
`, `# The cluster.
provider "kubernetes" {
  # From the resource.
` + connectionLines + `  # public
  # PEM

  // on PATH

  ignore_annotations = ["^example"] # set by a controller
  experiments {}
}
`},
	{"unformatted lines stay", `provider "kubernetes"   {
  alias="main"
  host=CLUSTER.endpoint

  token = <<-EOT
    secret
  EOT

  dynamic "exec" {
    for_each = []
  }
}
locals {
      a=1
}
`, `provider "kubernetes"   {
  alias="main"
` + connectionLines + `}
locals {
      a=1
}
`},
	{"one line", "provider \"kubernetes\" { host = CLUSTER.endpoint }\n",
		"provider \"kubernetes\" {\n" + connectionLines + "}\n"},
	{"empty block", "provider \"kubernetes\" {}\n", "provider \"kubernetes\" {\n" + connectionLines + "}\n"},
	{"no connection arguments", "provider \"kubernetes\" {\n  ignore_labels = []\n}\n",
		"provider \"kubernetes\" {\n  ignore_labels = []\n\n" + connectionLines + "}\n"},
	{"kubectl", `provider "kubectl" {
  apply_retry_count = 3

  load_config_file = true
  host             = CLUSTER.endpoint
}
`, "provider \"kubectl\" {\n  apply_retry_count = 3\n\n" +
		strings.Replace(connectionLines, "  exec {", "  load_config_file       = false\n  exec {", 1) + "}\n"},
	{"helm 2", `provider "helm" {
  debug = true
  kubernetes {
    host = CLUSTER.endpoint
  }
}
`, "provider \"helm\" {\n  debug = true\n  kubernetes {\n  " +
		strings.ReplaceAll(connectionLines, "\n", "\n  ") + "}\n}\n"},
	{"helm 3", `provider "helm" {
  kubernetes = {
    host  = CLUSTER.endpoint
    token = CLUSTER.kube_config[0].token # expires
  }
  registries = []
}
`, `provider "helm" {
  kubernetes = local.doks_auth
  # expires
  registries = []
}
`},
	{"helm 3 with a proxy", `provider "helm" {
  kubernetes = {
    "host"    = CLUSTER.endpoint,
    proxy_url = var.proxy, # office
    exec      = { command = "doctl" }
  }
}
`, `provider "helm" {
  kubernetes = merge(local.doks_auth, {
    proxy_url = var.proxy, # office
  })
}
`},
	{"helm 3 with a local", `locals {
  access = { host = CLUSTER.endpoint, proxy_url = var.proxy }
}
provider "helm" { kubernetes = local.access }
`, `locals {
  access = { host = CLUSTER.endpoint, proxy_url = var.proxy }
}
provider "helm" { kubernetes = merge(local.doks_auth, { proxy_url = local.access.proxy_url }) }
`},
}

func TestRewriteProviderBlock(t *testing.T) {
	encodings := map[string]func(string) string{
		"LF":               func(text string) string { return text },
		"CRLF and BOM":     func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	expand := strings.NewReplacer("CLUSTER", "digitalocean_kubernetes_cluster.this").Replace
	for _, test := range rewriteCases {
		for encoding, encode := range encodings {
			t.Run(test.name+"/"+encoding, func(t *testing.T) {
				enterStack(t, clusterResource)
				writeFile(t, "providers.tf", encode(expand(test.before)))
				requireAdoption(t, "")
				if actual, expected := readFile(t, "providers.tf"), encode(expand(test.after)); actual != expected {
					t.Errorf("got:\n%s\nexpected:\n%s\n%q", actual, expected, actual)
				}
			})
		}
	}
}
