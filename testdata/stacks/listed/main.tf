# doks-auth terraform --write --name-from '"${var.stage}-eu"' --id 'module.clusters["eu"].ids' --providers kubernetes

variable "stage" {
  type    = string
  default = "prod"
}

module "clusters" {
  source   = "./cluster"
  for_each = { eu = "ams3" }
  name     = "${var.stage}-${each.key}"
  region   = each.value
}
