terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes", version = "2.23.0" }
  }
}
