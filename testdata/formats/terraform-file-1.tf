# Written by: doks-auth terraform prod --resource digitalocean_kubernetes_cluster.this
#
# A plan talks to the cluster that has the name now. An apply talks to the one
# that Terraform has just made. So the providers always have a real address,
# even in the plan that creates or replaces the cluster.
#
# So that a replaced cluster does not come back empty, give what is inside it
# replace_triggered_by. `doks-auth check-plan` lists the resources that need it.

terraform {
  required_version = ">= 1.10" # OpenTofu: 1.11
}

# The cluster that has the name now. The result holds no secret.
data "external" "doks_auth" {
  program = ["doks-auth", "endpoint", coalesce(var.doks_auth_lookup, "prod"), "--allow-missing", "--team", "--token-env=DIGITALOCEAN_TOKEN,DIGITALOCEAN_ACCESS_TOKEN"]
}

variable "doks_auth_lookup" {
  description = "The cluster's old name, for the one apply that renames it."
  type        = string
  default     = null
}

locals {
  doks_auth_live = data.external.doks_auth.result

  doks_auth_exec = {
    api_version = "client.authentication.k8s.io/v1"
    # Mentioning the variable keeps its guards in runs with -target.
    command = ["doks-auth", var.doks_auth_guards][0]
    args = [
      "token", terraform.applying ? digitalocean_kubernetes_cluster.this.id : coalesce(local.doks_auth_live.id, local.doks_auth_live.name),
      "--server", terraform.applying ? digitalocean_kubernetes_cluster.this.endpoint : local.doks_auth_live.host,
      "--verify", "--token-env=DIGITALOCEAN_TOKEN,DIGITALOCEAN_ACCESS_TOKEN",
    ]
  }
}

provider "kubernetes" {
  host                   = terraform.applying ? digitalocean_kubernetes_cluster.this.endpoint : local.doks_auth_live.host
  cluster_ca_certificate = terraform.applying ? base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate) : local.doks_auth_live.cluster_ca_certificate

  exec {
    api_version = local.doks_auth_exec.api_version
    command     = local.doks_auth_exec.command
    args        = local.doks_auth_exec.args
  }
}

provider "helm" {
  kubernetes = {
    host                   = terraform.applying ? digitalocean_kubernetes_cluster.this.endpoint : local.doks_auth_live.host
    cluster_ca_certificate = terraform.applying ? base64decode(digitalocean_kubernetes_cluster.this.kube_config[0].cluster_ca_certificate) : local.doks_auth_live.cluster_ca_certificate
    exec                   = local.doks_auth_exec
  }
}

# Guard: the name must lead to the cluster in this state, or helm would silently
# forget its releases. These are validations because destroy skips preconditions.
variable "doks_auth_guards" {
  description = "Set to false for one run to get past these guards."
  type        = bool
  default     = true

  validation {
    condition = !var.doks_auth_guards || terraform.applying || contains(["", local.doks_auth_live.team], terraform_data.doks_auth.input)
    error_message = join("\n", [
      "doks-auth: the API token is not of the team that this state was first applied with.",
      "- Wrong account? Use that team's API token. It needs the scope account:read.",
      "- Moving to another team on purpose? Apply once with -replace=terraform_data.doks_auth.",
    ])
  }

  validation {
    condition = !var.doks_auth_guards || terraform.applying || digitalocean_kubernetes_cluster.this.id == local.doks_auth_live.id
    error_message = join("\n", [
      "doks-auth: ${local.doks_auth_live.name} does not lead to the cluster in this state.",
      "- Wrong account? Give doks-auth the same API token as the digitalocean provider.",
      "- Renaming the cluster? Apply once with -var doks_auth_lookup=OLD_NAME.",
    ])
  }

  # The id is unknown, which passes, until the first cluster has been created.
  validation {
    condition = !var.doks_auth_guards || terraform.applying || terraform_data.doks_auth.id == "" || local.doks_auth_live.found == "true"
    error_message = join("\n", [
      "doks-auth: this state has had a cluster, but ${local.doks_auth_live.name} finds none.",
      "- Wrong account? Check the API token: doks-auth list shows what it sees.",
      "- Renamed? Apply once with -var doks_auth_lookup=ITS_NAME_NOW.",
      "- Deleted outside Terraform? Apply with -target='digitalocean_kubernetes_cluster.this', then apply again.",
    ])
  }
}

# Guard: a version below the live one makes Terraform destroy the cluster.
resource "terraform_data" "doks_auth" {
  input = local.doks_auth_live.team

  lifecycle {
    ignore_changes = [input] # keeps the team of the first apply

    precondition {
      condition = terraform.applying || local.doks_auth_may_replace || try(local.doks_auth_ranks[0] >= local.doks_auth_ranks[1], true)
      error_message = join("\n", [
        "doks-auth: this plan would destroy the cluster: it runs ${local.doks_auth_live.version}, and the configured version ${digitalocean_kubernetes_cluster.this.version} is lower.",
        "- Set version = \"${local.doks_auth_live.version}\", or take it from the digitalocean_kubernetes_versions data source.",
        "- Or leave upgrades to DigitalOcean: lifecycle { ignore_changes = [version] }.",
        "- To really rebuild the cluster at the lower version: -var doks_auth_allow_downgrade=true.",
      ])
    }
  }
}

variable "doks_auth_allow_downgrade" {
  description = "Set to true for one run to rebuild the cluster at a lower version."
  type        = bool
  default     = false
}

locals {
  # A new region or node size replaces the cluster whatever its version.
  doks_auth_may_replace = var.doks_auth_allow_downgrade || lower(digitalocean_kubernetes_cluster.this.region) != local.doks_auth_live.region || digitalocean_kubernetes_cluster.this.node_pool[0].size != local.doks_auth_live.size

  # The configured and the live version as numbers, in the provider's order:
  # 1.34 < 1.34.2-do.0 < 1.34.2. "latest" has no number, and passes.
  doks_auth_ranks = [
    for version in [digitalocean_kubernetes_cluster.this.version, local.doks_auth_live.version] : try(sum([
      for i, part in regex("^v?(\\d+)(?:\\.(\\d+))?(?:\\.(\\d+))?(?:-do\\.(\\d+))?$", version) :
      coalesce(part, i == 3 ? 999 : 0) * pow(1000, 3 - i)
    ]), null)
  ]
}
