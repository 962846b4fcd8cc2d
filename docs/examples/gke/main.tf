# doks-auth terraform --write --resource google_container_cluster.this

provider "google" {
  project = "example"
}

variable "node_count" {
  type    = number
  default = 1
}

resource "google_container_cluster" "this" {
  name                = "prod"
  location            = "us-central1"
  initial_node_count  = var.node_count
  deletion_protection = false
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
