# Written by: doks-auth terraform --write --resource digitalocean_kubernetes_cluster.this

terraform { required_version = ">= 1.10" } # OpenTofu: 1.11

variable "doks_auth_replace" {
  description = "The ID of a cluster that this plan may replace, with all that is inside it."
  type        = string
  default     = ""
}

locals {
  doks_auth = ephemeral.doksauth_connection.this.kubernetes
  doks_auth_settings = {
    cluster  = digitalocean_kubernetes_cluster.this
    address  = "digitalocean_kubernetes_cluster.this"
    replace  = var.doks_auth_replace
    module   = path.module
    applying = terraform.applying
  }
}

# Records the cluster's ID and team, and denies a plan that would replace it without consent.
resource "doksauth_guard" "this" { provider = doksauth.guard }
provider "doksauth" {
  alias    = "guard"
  settings = local.doks_auth_settings
}

# Verifies authentication to the recorded cluster. While a new one is planned, serves an empty stub.
ephemeral "doksauth_connection" "this" {}
provider "doksauth" {
  settings = local.doks_auth_settings
  guard    = doksauth_guard.this
}

provider "kubernetes" {
  host                   = local.doks_auth.host
  cluster_ca_certificate = local.doks_auth.cluster_ca_certificate
  token                  = local.doks_auth.token
  config_path            = local.doks_auth.config_path
  exec {
    api_version = local.doks_auth.exec.api_version
    command     = local.doks_auth.exec.command
    args        = local.doks_auth.exec.args
    env         = local.doks_auth.exec.env
  }
}

provider "helm" { kubernetes = local.doks_auth }
