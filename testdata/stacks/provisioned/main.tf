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

resource "terraform_data" "objects" {
  depends_on = [digitalocean_kubernetes_cluster.this]

  provisioner "local-exec" {
    command = <<-EOT
      export KUBECONFIG="$(mktemp -d)/config"
      doks-auth kubeconfig save prod
      kubectl create configmap provisioned --dry-run=client -o yaml | kubectl apply -f -
    EOT
  }
}
