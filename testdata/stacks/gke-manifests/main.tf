# doks-auth terraform --write --resource google_container_cluster.this --providers kubernetes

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

resource "kubernetes_manifest" "crd" {
  manifest = {
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "widgets.example.com" }
    spec = {
      group    = "example.com"
      scope    = "Cluster"
      names    = { plural = "widgets", kind = "Widget" }
      versions = [{ name = "v1", served = true, storage = true, schema = { openAPIV3Schema = { type = "object" } } }]
    }
  }

  wait {
    condition {
      type   = "Established"
      status = "True"
    }
  }
}

resource "kubernetes_manifest" "custom" {
  manifest = { apiVersion = "example.com/v1", kind = "Widget", metadata = { name = "widget" } }
}

resource "kubernetes_manifest" "plain" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest", namespace = "default" } }
}
