variable "name" { type = string }
variable "region" { type = string }

resource "digitalocean_kubernetes_cluster" "this" {
  count   = 1
  name    = var.name
  region  = var.region
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

output "ids" { value = digitalocean_kubernetes_cluster.this[*].id }
