variable "cluster" {}

provider "kubernetes" {
  host                   = var.cluster.endpoint
  token                  = var.cluster.kube_config[0].token
  cluster_ca_certificate = base64decode(var.cluster.kube_config[0].cluster_ca_certificate)
}

provider "helm" {
  kubernetes = {
    host                   = var.cluster.endpoint
    token                  = var.cluster.kube_config[0].token
    cluster_ca_certificate = base64decode(var.cluster.kube_config[0].cluster_ca_certificate)
  }
}

resource "kubernetes_config_map_v1" "settings" {
  metadata { name = "settings" }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}
