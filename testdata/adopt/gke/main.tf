provider "google" {
  project = "example"
}

variable "node_count" { default = 1 }

resource "google_container_cluster" "this" {
  name                = "prod"
  location            = "us-central1"
  initial_node_count  = var.node_count
  deletion_protection = false
}

data "google_client_config" "this" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.this.endpoint}"
  token                  = data.google_client_config.this.access_token
  cluster_ca_certificate = base64decode(google_container_cluster.this.master_auth[0].cluster_ca_certificate)
}

resource "kubernetes_config_map_v1" "settings" {
  metadata { name = "settings" }
}
