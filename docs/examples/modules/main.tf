# doks-auth terraform --write --id module.cluster.cluster_id

variable "kubernetes_version" {
  type    = string
  default = "1.34.1-do.0"
}

variable "node_size" {
  type    = string
  default = "s-2vcpu-4gb"
}

module "cluster" {
  source             = "./cluster"
  kubernetes_version = var.kubernetes_version
  node_size          = var.node_size
}

module "apps" {
  source = "./apps"
}
