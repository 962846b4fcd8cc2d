# doks-auth terraform --write --resource digitalocean_kubernetes_cluster.this --providers kubernetes

variable "kubernetes_version" { default = "1.34.1-do.0" }
variable "node_size" { default = "s-2vcpu-4gb" }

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

# Uses the connection, and works with the fake API's minimal control plane.
data "kubernetes_server_version" "this" {
  depends_on = [digitalocean_kubernetes_cluster.this]
}
