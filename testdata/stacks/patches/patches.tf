# The kinds that change a part of another object.

resource "kubernetes_config_map_v1" "patched" {
  metadata { name = "patched" }
  lifecycle { ignore_changes = all }
}

resource "kubernetes_secret_v1" "patched" {
  metadata { name = "patched" }
  lifecycle { ignore_changes = all }
}

resource "kubernetes_deployment_v1" "patched" {
  metadata { name = "patched" }
  lifecycle { ignore_changes = all }
  wait_for_rollout = false
  spec {
    selector { match_labels = { app = "patched" } }
    template {
      metadata { labels = { app = "patched" } }
      spec {
        container {
          name  = "c"
          image = "none"
          # kubernetes_env crashes its provider on a container with no variable.
          env { name = "ANY" }
        }
      }
    }
  }
}

resource "kubernetes_labels" "patch" {
  api_version   = "v1"
  kind          = "ConfigMap"
  field_manager = "labels"
  labels        = { patched = "yes" }
  metadata { name = kubernetes_config_map_v1.patched.metadata[0].name }
}

resource "kubernetes_annotations" "patch" {
  api_version   = "v1"
  kind          = "ConfigMap"
  field_manager = "annotations"
  annotations   = { patched = "yes" }
  metadata { name = kubernetes_config_map_v1.patched.metadata[0].name }
}

resource "kubernetes_config_map_v1_data" "patch" {
  field_manager = "data"
  data          = { patched = "yes" }
  metadata { name = kubernetes_config_map_v1.patched.metadata[0].name }
}

resource "kubernetes_secret_v1_data" "patch" {
  field_manager = "data"
  data          = { patched = "yes" }
  metadata { name = kubernetes_secret_v1.patched.metadata[0].name }
}

resource "kubernetes_env" "patch" {
  api_version   = "apps/v1"
  kind          = "Deployment"
  container     = "c"
  field_manager = "env"
  metadata { name = kubernetes_deployment_v1.patched.metadata[0].name }
  env {
    name  = "PATCHED"
    value = "yes"
  }
}
