# doks-auth terraform --write --id module.gke.cluster_id --host '"https://${module.gke.endpoint}"' --ca 'base64decode(module.gke.ca_certificate)' --login 'exec=["gke-gcloud-auth-plugin", "--use_application_default_credentials"]'

provider "google" {
  project = "example"
}

variable "node_count" {
  type    = number
  default = 1
}

module "gke" {
  source     = "./cluster"
  node_count = var.node_count
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}
