terraform {
  required_providers {
    kubectl = { source = "registry.terraform.io/hashicorp/kubectl" }
  }
}
