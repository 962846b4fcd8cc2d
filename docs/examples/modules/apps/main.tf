resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}

resource "helm_release" "app" {
  name  = "app"
  chart = "./chart"
}
