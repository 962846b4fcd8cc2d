variable "name" {}

resource "digitalocean_kubernetes_cluster" "this" {
  name    = var.name
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }

  lifecycle { create_before_destroy = true }
}

output "uuid" { value = digitalocean_kubernetes_cluster.this.id }
output "host" { value = digitalocean_kubernetes_cluster.this.endpoint }
output "token" { value = digitalocean_kubernetes_cluster.this.kube_config[0].token }
output "ca" { value = base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate) }
