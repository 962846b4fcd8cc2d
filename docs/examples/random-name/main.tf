# doks-auth terraform --write --resource digitalocean_kubernetes_cluster.this --providers kubernetes

resource "terraform_data" "suffix" {}

resource "digitalocean_kubernetes_cluster" "this" {
  name    = "preview-${substr(terraform_data.suffix.id, 0, 8)}"
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}
