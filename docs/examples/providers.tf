# Each example has a copy of this file, and the chart, in its directory.

terraform {
  required_providers {
    digitalocean = { source = "registry.terraform.io/digitalocean/digitalocean" }
    helm         = { source = "registry.terraform.io/hashicorp/helm" }
    kubernetes   = { source = "registry.terraform.io/hashicorp/kubernetes" }
  }
}
