variable "is_enabled" { default = true }

module "k8s" {
  source = "./k8s"
  count  = var.is_enabled ? 1 : 0
}

provider "kubernetes" {
  host                   = module.k8s[0].access.host
  token                  = module.k8s[0].access.token
  cluster_ca_certificate = base64decode(module.k8s[0].access.cluster_ca_certificate)
}
