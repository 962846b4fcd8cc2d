# Written by: doks-auth terraform prod --resource digitalocean_kubernetes_cluster.this
#
# Logs the providers in, and stops any plan that would replace the cluster.

terraform {
  required_version = ">= 1.10" # OpenTofu: 1.11
}

variable "doks_auth_replace" {
  description = "Set to true for one apply to replace the cluster and put back what is inside it."
  type        = bool
  default     = false
}

# The cluster's address and CA, read during apply if it is new. The result holds no secret.
data "external" "doks_auth" {
  program = ["doks-auth", "endpoint", "--team", "--token-env=DIGITALOCEAN_TOKEN,DIGITALOCEAN_ACCESS_TOKEN", local.doks_auth_id]
}

# Remembers that this state has had a cluster, and in which team.
resource "terraform_data" "doks_auth" {
  input = data.external.doks_auth.result.team
  lifecycle { ignore_changes = [input] }
}

# Starts the stand-in: an empty cluster on this machine, for plans that make a new one.
data "external" "doks_auth_stand_in" {
  program = ["doks-auth", "stand-in", "start"]
}

# Tells doks-auth each fact that is known during plan.
data "external" "doks_auth_facts" {
  for_each = local.doks_auth_facts
  program  = ["doks-auth", "stand-in", "note", local.doks_auth_stand_in.folder, each.key, each.value]
}

# The stop. A provider drops an unknown env, and the ID is unknown exactly when
# the plan makes a new cluster. The data source then fails, or says "new".
provider "kubernetes" {
  alias       = "doks_auth"
  host        = local.doks_auth_planning ? null : "https://unused.invalid"
  config_path = local.doks_auth_planning ? [local.doks_auth_stand_in.kubeconfig, data.external.doks_auth_facts][0] : ""

  exec {
    api_version = "client.authentication.k8s.io/v1"
    command     = "doks-auth"
    args        = ["stand-in", "review", local.doks_auth_stand_in.folder, "--replace=${var.doks_auth_replace}", "--token-env=DIGITALOCEAN_TOKEN,DIGITALOCEAN_ACCESS_TOKEN"]
    env         = { DOKS_AUTH_PLANNED_ID = digitalocean_kubernetes_cluster.this.id }
  }
}

data "kubernetes_server_version" "doks_auth" {
  provider = kubernetes.doks_auth
}

# Even with the variable, stop if DigitalOcean would refuse the new cluster.
output "doks_auth" {
  value = null
  precondition {
    condition     = data.kubernetes_server_version.doks_auth.compiler == ""
    error_message = data.kubernetes_server_version.doks_auth.compiler
  }
}

locals {
  doks_auth_id       = digitalocean_kubernetes_cluster.this.id
  doks_auth_cluster  = data.external.doks_auth.result
  doks_auth_stand_in = data.external.doks_auth_stand_in.result
  doks_auth_planning = terraform.applying ? false : fileexists(local.doks_auth_stand_in.kubeconfig)
  doks_auth_new      = local.doks_auth_planning ? data.kubernetes_server_version.doks_auth.platform == "doks-auth/new" : false

  doks_auth_facts = {
    had     = terraform_data.doks_auth.id
    team    = terraform_data.doks_auth.output
    name    = "prod"
    version = digitalocean_kubernetes_cluster.this.version
    region  = digitalocean_kubernetes_cluster.this.region
    size    = digitalocean_kubernetes_cluster.this.node_pool[0].size
    vpc     = digitalocean_kubernetes_cluster.this.vpc_uuid
  }

  # How any provider reaches the cluster.
  doks_auth = {
    host                   = local.doks_auth_new ? local.doks_auth_stand_in.host : local.doks_auth_cluster.host
    cluster_ca_certificate = local.doks_auth_new ? local.doks_auth_stand_in.cluster_ca_certificate : local.doks_auth_cluster.cluster_ca_certificate
    token                  = local.doks_auth_new ? file(local.doks_auth_stand_in.token_file) : ""
    config_path            = ""
    exec = {
      api_version = "client.authentication.k8s.io/v1"
      command     = "doks-auth"
      args        = ["token", local.doks_auth_cluster.id, "--server", local.doks_auth_cluster.host, "--verify", "--token-env=DIGITALOCEAN_TOKEN,DIGITALOCEAN_ACCESS_TOKEN"]
    }
  }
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
  }
}

provider "helm" {
  kubernetes = local.doks_auth # below helm provider 3, write this file with helm2 in --providers
}
