variable "node_count" { type = number }

resource "google_container_cluster" "this" {
  name                = "prod"
  location            = "us-central1"
  initial_node_count  = var.node_count
  deletion_protection = false
}

output "cluster_id" { value = google_container_cluster.this.id }

output "endpoint" {
  value     = google_container_cluster.this.endpoint
  sensitive = true
}

output "ca_certificate" {
  value     = google_container_cluster.this.master_auth[0].cluster_ca_certificate
  sensitive = true
}
