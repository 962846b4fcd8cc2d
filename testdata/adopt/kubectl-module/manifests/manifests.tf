terraform {
  required_providers {
    kubectl = { source = "registry.terraform.io/hashicorp/kubectl" }
  }
}

resource "kubectl_manifest" "settings" {
  yaml_body = yamlencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "settings" } })
}
