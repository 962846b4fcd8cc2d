variable "cluster_name" { default = "prod" }

data "digitalocean_kubernetes_cluster" "found" {
  name = var.cluster_name
}

provider "kubernetes" {
  host                   = data.digitalocean_kubernetes_cluster.found.endpoint
  token                  = data.digitalocean_kubernetes_cluster.found.kube_config[0].token
  cluster_ca_certificate = base64decode(data.digitalocean_kubernetes_cluster.found.kube_config[0].cluster_ca_certificate)
}

resource "kubernetes_config_map_v1" "settings" {
  metadata { name = "settings" }
}
