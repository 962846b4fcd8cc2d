# doks-auth terraform --write shared --alias shared --providers kubernetes

module "clusters" {
  source   = "./cluster"
  for_each = toset(["blue", "green"])
  name     = each.key
}

variable "active" { default = "blue" }

locals {
  green = module.clusters["green"]
}

provider "kubernetes" {
  alias                  = "blue"
  host                   = module.clusters["blue"].host
  token                  = module.clusters["blue"].token
  cluster_ca_certificate = module.clusters["blue"].ca
}

provider "helm" {
  kubernetes = {
    host                   = module.clusters["green"].host
    token                  = module.clusters["green"].token
    cluster_ca_certificate = module.clusters["green"].ca
  }
}

provider "kubernetes" {
  alias                  = "behind_a_local"
  host                   = local.green.host
  token                  = local.green.token
  cluster_ca_certificate = local.green.ca
}

provider "kubernetes" {
  alias                  = "active"
  host                   = module.clusters[var.active].host
  token                  = module.clusters[var.active].token
  cluster_ca_certificate = module.clusters[var.active].ca
}

module "apps" {
  source    = "./apps"
  providers = { kubernetes = kubernetes.blue }
}

resource "kubernetes_config_map_v1" "in_blue" {
  provider = kubernetes.blue
  metadata { name = "in-blue" }
}

resource "helm_release" "in_green" {
  name  = "app"
  chart = "./chart"
}

resource "kubernetes_config_map_v1" "behind_a_local" {
  provider = kubernetes.behind_a_local
  metadata { name = "behind-a-local" }
}

resource "kubernetes_config_map_v1" "in_active" {
  provider = kubernetes.active
  metadata { name = "in-active" }
}

resource "kubernetes_config_map_v1" "in_shared" {
  provider = kubernetes.shared
  metadata { name = "in-shared" }
}
