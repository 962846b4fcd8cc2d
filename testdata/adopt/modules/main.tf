variable "node_size" { default = "s-2vcpu-4gb" }

variable "tags" {
  type    = list(string)
  default = []
}

module "cluster" {
  source    = "./cluster"
  node_size = var.node_size
  tags      = var.tags
}

module "apps" {
  source  = "./apps"
  cluster = module.cluster.cluster
}
