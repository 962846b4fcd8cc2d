# doks-auth terraform --write prod --resource digitalocean_kubernetes_cluster.this

variable "node_size" { default = "s-2vcpu-4gb" }

resource "digitalocean_kubernetes_cluster" "this" {
  name    = "prod"
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = var.node_size
    node_count = 1
  }
}

resource "kubernetes_secret_v1" "counted" {
  count = 2
  metadata { name = "counted-${count.index}" }
  data = { password = "hunter2" }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}

module "apps" {
  source   = "./apps"
  for_each = toset(["a.b"])
}
