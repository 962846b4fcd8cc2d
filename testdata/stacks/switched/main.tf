# doks-auth terraform --write prod --resource 'digitalocean_kubernetes_cluster.this[0]'

variable "enabled" {
  type    = bool
  default = true
}

resource "digitalocean_kubernetes_cluster" "this" {
  count   = var.enabled ? 1 : 0
  name    = terraform.workspace == "default" ? "prod" : terraform.workspace
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

resource "kubernetes_config_map_v1" "settings" {
  count = var.enabled ? 1 : 0
  metadata { name = "settings" }
}

resource "helm_release" "app" {
  count = var.enabled ? 1 : 0
  name  = "app"
  chart = "./chart"
}
