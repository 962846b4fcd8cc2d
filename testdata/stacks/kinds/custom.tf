resource "helm_release" "crds" {
  name  = "crds"
  chart = "${path.module}/crds"
}

resource "kubernetes_manifest" "widget" {
  depends_on = [helm_release.crds]
  manifest = {
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "typed", namespace = "default" }
    spec       = { size = 1 }
  }
}

resource "kubectl_manifest" "widget" {
  depends_on = [helm_release.crds]
  yaml_body = yamlencode({
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "plain", namespace = "default" }
    spec       = { size = 2 }
  })
}
