terraform {
  before_hook "doks_auth" {
    commands = ["init", "plan", "apply", "destroy"]
    execute  = ["doks-auth", "terraform", "--write", "--resource", "digitalocean_kubernetes_cluster.this"]
  }
}
