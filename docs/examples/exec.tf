# Short-lived tokens alone, with no guard.

provider "kubernetes" {
  host                   = digitalocean_kubernetes_cluster.this.endpoint
  cluster_ca_certificate = base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate)

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "doks-auth"
    args        = ["token", digitalocean_kubernetes_cluster.this.id]
  }
}

provider "helm" {
  kubernetes = {
    host                   = digitalocean_kubernetes_cluster.this.endpoint
    cluster_ca_certificate = base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate)

    exec = {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "doks-auth"
      args        = ["token", digitalocean_kubernetes_cluster.this.id]
    }
  }
}
