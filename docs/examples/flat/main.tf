# doks-auth terraform --write --resource digitalocean_kubernetes_cluster.this

variable "kubernetes_version" {
  type    = string
  default = "1.34.1-do.0"
}

variable "node_size" {
  type    = string
  default = "s-2vcpu-4gb"
}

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

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}
