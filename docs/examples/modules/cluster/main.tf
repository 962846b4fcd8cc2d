variable "kubernetes_version" { type = string }
variable "node_size" { type = string }

resource "digitalocean_kubernetes_cluster" "this" {
  name    = "prod"
  region  = "nyc1"
  version = var.kubernetes_version

  node_pool {
    name       = "default"
    size       = var.node_size
    node_count = 1
  }
}

output "cluster_id" { value = digitalocean_kubernetes_cluster.this.id }
