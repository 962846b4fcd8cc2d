variable "node_size" {}

variable "tags" {}

resource "digitalocean_kubernetes_cluster" "this" {
  name    = "prod"
  region  = "nyc1"
  version = "1.34.1-do.0"
  tags    = var.tags

  node_pool {
    name       = "default"
    size       = var.node_size
    node_count = 1
  }
}

output "cluster" {
  value     = digitalocean_kubernetes_cluster.this
  sensitive = true
}
