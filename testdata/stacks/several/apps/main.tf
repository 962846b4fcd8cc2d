resource "kubernetes_config_map_v1" "in_blue" {
  metadata { name = "from-module" }
}
