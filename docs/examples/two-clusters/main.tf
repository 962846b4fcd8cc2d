# doks-auth terraform --write --alias app --resource digitalocean_kubernetes_cluster.app
# doks-auth terraform --write --alias data --resource digitalocean_kubernetes_cluster.data

resource "digitalocean_kubernetes_cluster" "app" {
  name    = "app"
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

resource "digitalocean_kubernetes_cluster" "data" {
  name    = "data"
  region  = "nyc1"
  version = "1.34.1-do.0"

  node_pool {
    name       = "default"
    size       = "s-2vcpu-4gb"
    node_count = 1
  }
}

resource "kubernetes_config_map_v1" "settings" {
  provider = kubernetes.app

  metadata {
    name = "settings"
  }
}

resource "helm_release" "app" {
  provider = helm.data
  name     = "app"
  chart    = "./chart"
}
