resource "kubernetes_config_map_v1" "keyed" {
  for_each = toset(["x"])
  metadata { name = "keyed-${each.key}" }
}
