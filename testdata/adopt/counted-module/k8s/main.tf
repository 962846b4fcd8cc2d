resource "digitalocean_kubernetes_cluster" "this" {
  name    = "prod"
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata { name = "settings" }
}

output "access" {
  value     = digitalocean_kubernetes_cluster.this.kube_config[0]
  sensitive = true
}
