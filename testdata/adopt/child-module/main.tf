module "stack" {
  source    = "./stack"
  node_size = var.node_size
}

variable "node_size" { default = "s-2vcpu-4gb" }
