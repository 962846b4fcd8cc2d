# doks-auth terraform --write blue --alias blue --providers kubernetes --resource 'digitalocean_kubernetes_cluster.this["blue"]'
# doks-auth terraform --write green --alias green --providers kubernetes --id local.green_id

resource "digitalocean_kubernetes_cluster" "this" {
  for_each = toset(["blue", "green"])
  name     = each.key
  region   = "nyc1"
  version  = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

locals {
  green_id = digitalocean_kubernetes_cluster.this["green"].id
}

resource "kubernetes_config_map_v1" "in_blue" {
  provider = kubernetes.blue
  metadata { name = "in-blue" }
}

resource "kubernetes_config_map_v1" "in_green" {
  provider = kubernetes.green
  metadata { name = "in-green" }
}
