# Providers that take their host from the cluster, and resources that are replaced with it.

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

provider "kubernetes" {
  host                   = digitalocean_kubernetes_cluster.this.endpoint
  token                  = digitalocean_kubernetes_cluster.this.kube_config[0].token
  cluster_ca_certificate = base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate)
}

resource "kubernetes_config_map_v1" "sturdy" {
  metadata { name = "sturdy" }
  lifecycle { replace_triggered_by = [digitalocean_kubernetes_cluster.this.id] }
}

variable "note" { default = "first" }

resource "kubernetes_config_map_v1" "updated" {
  metadata { name = "updated" }
  data = { note = var.note }
}

resource "kubernetes_limit_range_v1" "fragile" {
  metadata { name = "limits" }
  lifecycle { replace_triggered_by = [digitalocean_kubernetes_cluster.this.id] } # fragile
}

resource "kubernetes_csi_driver_v1" "fragile" {
  metadata { name = "driver" }
  spec {
    attach_required        = true
    volume_lifecycle_modes = ["Persistent"]
  }
  lifecycle { replace_triggered_by = [digitalocean_kubernetes_cluster.this.id] } # fragile
}
