# Each kind of the kubernetes provider that an API server takes with no node and no controller.
# The provider waits for a controller to take up a ResourceQuota, a PersistentVolume or a CertificateSigningRequest.

locals {
  labels = { app = "kind" }
}

resource "kubernetes_api_service_v1" "kind" {
  metadata { name = "v1.local.example.com" }
  spec {
    group                  = "local.example.com"
    version                = "v1"
    group_priority_minimum = 1
    version_priority       = 1
  }
}

resource "kubernetes_cluster_role_binding_v1" "kind" {
  metadata { name = "kind" }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "kind"
  }
  subject {
    kind      = "User"
    name      = "nobody"
    api_group = "rbac.authorization.k8s.io"
  }
}

resource "kubernetes_cluster_role_v1" "kind" {
  metadata { name = "kind" }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_cron_job_v1" "kind" {
  metadata { name = "kind" }
  spec {
    schedule = "0 0 * * *"
    job_template {
      metadata {}
      spec {
        template {
          metadata { labels = local.labels }
          spec {
            container {
              name  = "c"
              image = "none"
            }
            restart_policy = "Never"
          }
        }
      }
    }
  }
}

resource "kubernetes_csi_driver_v1" "kind" {
  metadata { name = "kind" }
  spec {
    attach_required        = false
    volume_lifecycle_modes = ["Persistent"]
  }
}

resource "kubernetes_daemon_set_v1" "kind" {
  metadata { name = "kind" }
  wait_for_rollout = false
  spec {
    selector { match_labels = local.labels }
    template {
      metadata { labels = local.labels }
      spec {
        container {
          name  = "c"
          image = "none"
        }
      }
    }
  }
}

resource "kubernetes_deployment_v1" "kind" {
  metadata { name = "kind" }
  wait_for_rollout = false
  spec {
    selector { match_labels = local.labels }
    template {
      metadata { labels = local.labels }
      spec {
        container {
          name  = "c"
          image = "none"
        }
      }
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "kind" {
  metadata { name = "kind" }
  address_type = "IPv4"
  endpoint {
    addresses = ["10.0.0.1"]
    condition { ready = true }
  }
  port {
    port         = 80
    app_protocol = "http"
  }
}

resource "kubernetes_endpoints_v1" "kind" {
  metadata { name = "kind" }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "kind" {
  metadata { name = "one" }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "kind"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "kind" {
  metadata { name = "two" }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "kind"
    }
  }
}

resource "kubernetes_ingress_class_v1" "kind" {
  metadata { name = "kind" }
  spec { controller = "example.com/none" }
}

resource "kubernetes_ingress_v1" "kind" {
  metadata { name = "kind" }
  spec {
    default_backend {
      service {
        name = "kind"
        port { number = 80 }
      }
    }
  }
}

resource "kubernetes_job_v1" "kind" {
  metadata { name = "kind" }
  wait_for_completion = false
  spec {
    template {
      metadata { labels = local.labels }
      spec {
        container {
          name  = "c"
          image = "none"
        }
        restart_policy = "Never"
      }
    }
  }
}

resource "kubernetes_limit_range_v1" "kind" {
  metadata { name = "kind" }
  spec {
    limit {
      type = "PersistentVolumeClaim"
      max  = { storage = "10Gi" }
    }
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "kind" {
  metadata { name = "kind" }
  webhook {
    name                      = "hook.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "none"
        namespace = "default"
      }
    }
    rule {
      api_groups   = ["none.example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["nothings"]
    }
  }
}

resource "kubernetes_namespace_v1" "kind" {
  metadata { name = "kind" }
}

resource "kubernetes_network_policy_v1" "kind" {
  metadata { name = "kind" }
  spec {
    policy_types = ["Ingress"]
    pod_selector {}
  }
}

resource "kubernetes_persistent_volume_claim_v1" "kind" {
  metadata { name = "kind" }
  wait_until_bound = false
  spec {
    access_modes = ["ReadWriteOnce"]
    resources { requests = { storage = "1Gi" } }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "kind" {
  metadata { name = "kind" }
  spec {
    max_unavailable = 1
    selector { match_labels = local.labels }
  }
}

resource "kubernetes_pod_v1" "kind" {
  metadata { name = "kind" }
  target_state = ["Pending"]
  spec {
    container {
      name  = "c"
      image = "none"
    }
    service_account_name            = kubernetes_service_account_v1.kind.metadata[0].name
    automount_service_account_token = false
  }
}

resource "kubernetes_priority_class_v1" "kind" {
  metadata { name = "kind" }
  value = 1
}

resource "kubernetes_replication_controller_v1" "kind" {
  metadata {
    name   = "kind"
    labels = local.labels
  }
  spec {
    replicas = 0
    selector = local.labels
    template {
      metadata { labels = local.labels }
      spec {
        container {
          name  = "c"
          image = "none"
        }
      }
    }
  }
}

resource "kubernetes_role_binding_v1" "kind" {
  metadata { name = "kind" }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "kind"
  }
  subject {
    kind      = "User"
    name      = "nobody"
    api_group = "rbac.authorization.k8s.io"
  }
}

resource "kubernetes_role_v1" "kind" {
  metadata { name = "kind" }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_runtime_class_v1" "kind" {
  metadata { name = "kind" }
  handler = "none"
}

resource "kubernetes_secret_v1" "kind" {
  metadata { name = "kind" }
  data = { key = "value" }
}

resource "kubernetes_service_account_v1" "kind" {
  metadata { name = "kind" }
}

resource "kubernetes_service_v1" "kind" {
  metadata { name = "web" }
  spec {
    port { port = 80 }
  }
}

resource "kubernetes_stateful_set_v1" "kind" {
  metadata { name = "kind" }
  wait_for_rollout = false
  spec {
    service_name = "web"
    selector { match_labels = local.labels }
    template {
      metadata { labels = local.labels }
      spec {
        container {
          name  = "c"
          image = "none"
        }
      }
    }
  }
}

resource "kubernetes_storage_class_v1" "kind" {
  metadata { name = "kind" }
  storage_provisioner = "example.com/none"
}

resource "kubernetes_validating_webhook_configuration_v1" "kind" {
  metadata { name = "kind" }
  webhook {
    name                      = "hook.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      service {
        name      = "none"
        namespace = "default"
      }
    }
    rule {
      api_groups   = ["none.example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE"]
      resources    = ["nothings"]
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "kind" {
  metadata = { name = "kind" }
  spec = {
    failure_policy    = "Fail"
    audit_annotations = [{ key = "seen", value_expression = "'yes'" }]
    match_constraints = {
      resource_rules = [{ api_groups = ["none.example.com"], api_versions = ["v1"], operations = ["CREATE"], resources = ["nothings"] }]
    }
    validations = [{ expression = "true", message = "never" }]
  }
}

resource "kubernetes_service_account_v1" "default" {
  metadata { name = "default" }
  lifecycle { ignore_changes = all }
}

resource "kubernetes_default_service_account_v1" "kind" {
  depends_on = [kubernetes_service_account_v1.default]
  metadata {}
}
